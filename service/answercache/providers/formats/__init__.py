"""One adapter for each wire format."""

from answercache.contract.prefix import Api
from answercache.providers.formats.base import Format
from answercache.providers.formats.chat import Chat
from answercache.providers.formats.generate_content import GenerateContent
from answercache.providers.formats.messages import Messages
from answercache.providers.formats.responses import Responses

FORMATS: dict[Api, Format] = {
    "chat": Chat(),
    "responses": Responses(),
    "messages": Messages(),
    "generate_content": GenerateContent(),
}
