"""The body of a chat request, and as much of its conversation as the model is sent."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from core.models.chat import Message
from serving.errors import ApiError

MAX_EARLIER_MESSAGES = 40
MAX_EARLIER_CHARACTERS = 24_000


class ChatMessage(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class ChatBody(BaseModel):
    messages: list[ChatMessage] = Field(min_length=1, description="The conversation; the user speaks last.")
    page_context: Any = Field(None, alias="pageContext", description="The open page: `kind` and its fields.")


def parse_body(value: object) -> ChatBody:
    try:
        body = ChatBody.model_validate(value)
    except ValidationError:
        raise ApiError(400, "invalid_body") from None
    if body.messages[-1].role != "user" or not body.messages[-1].content.strip():
        raise ApiError(400, "invalid_body")
    return body


def recent_messages(messages: list[ChatMessage]) -> list[Message]:
    """The question whole, and the newest earlier messages that fit."""
    # Providers refuse an empty message, and some a conversation that the assistant opens.
    *earlier, question = (message for message in messages if message.content.strip())
    kept, room = [question], MAX_EARLIER_CHARACTERS
    for message in reversed(earlier[-MAX_EARLIER_MESSAGES:]):
        room -= len(message.content)
        if room < 0:
            break
        kept.append(message)
    while kept[-1].role != "user":
        kept.pop()
    return [{"role": message.role, "content": well_formed(message.content)} for message in reversed(kept)]


def well_formed(text: str) -> str:
    """A browser that cuts text inside an emoji sends half of it, which has no UTF-8 form."""
    return text.encode(errors="replace").decode()
