"""The providers' real SDKs behind one small interface, so that a test can run on each."""

from dataclasses import dataclass
from functools import cache

import anthropic
import httpx
import httpx2
import openai
from google import genai

PICTURE = "aGVsbG8="


@dataclass
class Got:
    text: str
    headers: httpx2.Headers
    # The reply, or each of its events, as the SDK understood it.
    objects: list

    @property
    def status(self):
        return self.headers["cache-status"].removeprefix("answercache; ")

    @property
    def hit(self):
        return self.status.startswith("hit")


@cache
def _tls():
    """Loading the certificates for each client would take longer than the tests do."""
    return httpx2.create_ssl_context()


class Sdk:
    """A turn is a string, or a string and a picture. Turns alternate, beginning with the user's."""

    library = httpx2

    def __init__(self, base_url, key):
        self.last_headers = None
        self.http = self.library.Client(verify=_tls(), event_hooks={"response": [self._note]}, timeout=60)
        self.client = self.connect(base_url, key)

    def _note(self, response):
        self.last_headers = response.headers

    def ask(self, *turns, stream=False, system=None, model=None, headers=None, on_text=lambda: None, **extra):
        roles = ("user", self.other_role)
        messages = [self.message(roles[place % 2], turn) for place, turn in enumerate(turns)]
        request = self.request(messages, system, model or self.model, headers or {}, extra)
        objects, texts = [], []
        for item, text in (self.streamed if stream else self.whole)(request):
            objects.append(item)
            if text:
                texts.append(text)
                on_text()
        return Got("".join(texts), self.last_headers, objects)


class Chat(Sdk):
    route, model, other_model, other_role = "openai", "gpt-5.4", "gpt-5.2", "assistant"
    errors = openai.APIError

    def connect(self, base_url, key):
        return openai.OpenAI(base_url=f"{base_url}/v1", api_key=key, max_retries=0, http_client=self.http)

    def message(self, role, turn):
        if isinstance(turn, tuple):
            picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{turn[1]}"}}
            turn = [picture, {"type": "text", "text": turn[0]}]
        return {"role": role, "content": turn}

    def request(self, messages, system, model, headers, extra):
        messages = [{"role": "system", "content": system}, *messages] if system else messages
        return {"model": model, "messages": messages, "extra_headers": headers, "extra_body": extra}

    def tools(self, schema):
        return [{"type": "function", "function": {"name": "f", "parameters": schema}}]

    def whole(self, request):
        reply = self.client.chat.completions.create(**request)
        yield reply, reply.choices[0].message.content

    def streamed(self, request):
        for chunk in self.client.chat.completions.create(
            **request, stream=True, stream_options={"include_usage": True}
        ):
            yield chunk, chunk.choices and chunk.choices[0].delta.content


class AzureChat(Chat):
    route, model, other_model = "azure", "prod", "staging"

    def connect(self, base_url, key):
        return openai.AzureOpenAI(
            azure_endpoint=base_url, api_version="2026-10-01", api_key=key, max_retries=0, http_client=self.http
        )


class Responses(Chat):
    def message(self, role, turn):
        if isinstance(turn, tuple):
            picture = {"type": "input_image", "image_url": f"data:image/png;base64,{turn[1]}"}
            turn = [picture, {"type": "input_text", "text": turn[0]}]
        return {"role": role, "content": turn}

    def request(self, messages, system, model, headers, extra):
        fields = {"model": model, "input": messages, "store": extra.pop("store", False)}
        return fields | {"extra_headers": headers, "extra_body": extra} | ({"instructions": system} if system else {})

    def tools(self, schema):
        return [{"type": "function", "name": "f", "parameters": schema}]

    def whole(self, request):
        reply = self.client.responses.create(**request)
        yield reply, reply.output_text

    def streamed(self, request):
        with self.client.responses.stream(**request) as events:
            for event in events:
                yield event, event.type == "response.output_text.delta" and event.delta


class AzureResponses(Responses):
    route, model, other_model, connect = "azure", "gpt-4.1", "staging", AzureChat.connect


class Messages(Sdk):
    route, model, other_model, other_role = "anthropic", "claude-sonnet-4-6", "claude-opus-5", "assistant"
    errors = anthropic.APIError

    def connect(self, base_url, key):
        return anthropic.Anthropic(base_url=base_url, api_key=key, max_retries=0, http_client=self.http)

    def message(self, role, turn):
        if isinstance(turn, tuple):
            picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": turn[1]}}
            turn = [picture, {"type": "text", "text": turn[0]}]
        return {"role": role, "content": turn}

    def request(self, messages, system, model, headers, extra):
        fields = {"model": model, "messages": messages, "max_tokens": 100}
        return fields | {"extra_headers": headers, "extra_body": extra} | ({"system": system} if system else {})

    def tools(self, schema):
        return [{"name": "f", "input_schema": schema}]

    def whole(self, request):
        reply = self.client.messages.create(**request)
        yield reply, "".join(block.text for block in reply.content if block.type == "text")

    def streamed(self, request):
        with self.client.messages.stream(**request) as events:
            for event in events:
                yield event, event.type == "text" and event.text


class Gemini(Sdk):
    route, model, other_model, other_role = "gemini", "gemini-3.5-flash", "gemini-3.8-flash", "model"
    errors = genai.errors.APIError
    library = httpx

    def connect(self, base_url, key):
        options = {"base_url": base_url, "httpx_client": self.http, "async_client_args": {"verify": _tls()}}
        return genai.Client(api_key=key, http_options=options | {"client_args": {"verify": _tls()}})

    def message(self, role, turn):
        if isinstance(turn, tuple):
            picture = {"inline_data": {"mime_type": "image/png", "data": turn[1].encode()}}
            return {"role": role, "parts": [picture, {"text": turn[0]}]}
        return {"role": role, "parts": [{"text": turn}]}

    def request(self, messages, system, model, headers, extra):
        config = {"system_instruction": system, "http_options": {"headers": headers, "extra_body": extra}}
        return {"model": model, "contents": messages, "config": config}

    def tools(self, schema):
        return [{"functionDeclarations": [{"name": "f", "parametersJsonSchema": schema}]}]

    def whole(self, request):
        reply = self.client.models.generate_content(**request)
        yield reply, reply.text

    def streamed(self, request):
        for chunk in self.client.models.generate_content_stream(**request):
            yield chunk, chunk.text


EVERY_SDK = [Chat, Responses, AzureChat, AzureResponses, Messages, Gemini]


def status_of(error):
    return getattr(error, "status_code", None) or error.code
