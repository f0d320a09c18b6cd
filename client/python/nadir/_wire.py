"""The messages of proto/nadir/v1, from their compiled descriptors."""

from collections.abc import Iterable, Iterator
from importlib import resources
from types import SimpleNamespace
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

Message = Any
Bytes = bytes | memoryview

CHUNK_BYTES = 1 << 20

_FILES = descriptor_pb2.FileDescriptorSet.FromString(
    resources.files("nadir").joinpath("api.descriptors").read_bytes()).file
v1 = SimpleNamespace(**{name.rpartition(".")[2]: message
                        for name, message in message_factory.GetMessages(_FILES).items()})
SERVICE = v1.Job.DESCRIPTOR.file.services_by_name["Nadir"]


def enum_name(message: Message, field: str) -> str:
    """The value as the command spells it: CERTIFICATE_DUALITY_GAP is "duality-gap"."""
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    name: str = enum.values_by_number[getattr(message, field)].name
    return name.removeprefix(prefix).lower().replace("_", "-")


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def read_varint(data: Bytes, start: int) -> tuple[int, int]:
    """The number at `start`, and the position after it."""
    end = start
    while data[end] >= 128:
        end += 1
    return sum((byte & 127) << 7 * k for k, byte in enumerate(data[start:end + 1])), end + 1


def with_data(request: Message, field: str, pieces: Iterable[Bytes]) -> Iterator[bytes]:
    """Serialized messages that carry the pieces in `field.data`, the first along with `request`.

    Messages that are joined are merged, so each byte is copied once, and not by protobuf.
    """
    outer = request.DESCRIPTOR.fields_by_name[field]
    outer_tag = _varint(outer.number << 3 | 2)
    inner_tag = _varint(outer.message_type.fields_by_name["data"].number << 3 | 2)
    head: bytes = request.SerializeToString()
    for size, group in _in_chunks(pieces):
        inner = inner_tag + _varint(size)
        yield b"".join([head, outer_tag, _varint(len(inner) + size), inner, *group])
        head = b""


def _in_chunks(pieces: Iterable[Bytes]) -> Iterator[tuple[int, list[Bytes]]]:
    group: list[Bytes] = []
    size = 0
    for piece in pieces:
        rest = memoryview(piece)
        while rest:
            if size == CHUNK_BYTES:
                yield size, group
                group, size = [], 0
            group.append(rest[:CHUNK_BYTES - size])
            size += len(group[-1])
            rest = rest[len(group[-1]):]
    yield size, group
