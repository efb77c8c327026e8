"""answercache as a LangChain cache. It needs the `langchain` extra."""

from importlib.util import find_spec

if find_spec("langchain_core") is None:
    raise ImportError("the LangChain cache needs langchain-core: install answercache with its `langchain` extra")

from answercache.client.langchain.cache import AnswerCache

__all__ = ["AnswerCache"]
