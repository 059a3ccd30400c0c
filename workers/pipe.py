"""Messages between a supervisor and its own child. They are pickles, which are never stored or taken from a user."""

import pickle
import struct
from typing import IO, Any

NUMBER = struct.Struct("<q")


def send(pipe: IO[bytes], message: object) -> None:
    # Arrays travel beside the pickle, which spares two copies of the data.
    buffers: list[pickle.PickleBuffer] = []
    parts = [memoryview(pickle.dumps(message, 5, buffer_callback=buffers.append)), *(b.raw() for b in buffers)]
    pipe.write(NUMBER.pack(len(parts)))
    for part in parts:
        pipe.write(NUMBER.pack(part.nbytes))
        pipe.write(part)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises EOFError if the other side has gone."""
    head, *buffers = (_read(pipe, _length(pipe)) for _ in range(_length(pipe)))
    return pickle.loads(head, buffers=buffers)


def _length(pipe: IO[bytes]) -> int:
    return NUMBER.unpack(_read(pipe, NUMBER.size))[0]


def _read(pipe: IO[bytes], size: int) -> bytes:
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data
