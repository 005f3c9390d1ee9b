"""Typed, versioned messages as msgpack bytes."""

import re
from typing import Any, ClassVar

import msgpack
from pydantic import BaseModel, ConfigDict

VERSION = 1
MAX_REQUEST_BYTES = 65_536  # towards the controller
MAX_REPLY_BYTES = 64_000_000


class WireError(Exception):
    """Bytes that are no message of this version."""


class Message(BaseModel):
    """A subclass is known by its `kind`: its name in snake case."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True, serialize_by_alias=True)
    kind: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.kind = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        KINDS[cls.kind] = cls

    def fill(self, **fields: object) -> None:
        """Set the fields that are known only when the message goes out."""
        vars(self).update(fields)


KINDS: dict[str, type[Message]] = {}


def encode(message: Message) -> bytes:
    return msgpack.Packer().pack([VERSION, message.kind, message.__pydantic_serializer__.to_python(message)])


def decode(data: bytes) -> Message:
    try:
        version, kind, fields = msgpack.unpackb(data)
        if version != VERSION:
            raise WireError(f"message version {version!r:.20}, not {VERSION}: install the same psyrig on both ends")
        return KINDS[kind].__pydantic_validator__.validate_python(fields)
    except (ValueError, TypeError, KeyError, msgpack.UnpackException) as error:
        raise WireError(f"malformed message ({type(error).__name__})") from error
