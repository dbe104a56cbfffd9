"""A trace's events, decoded a block at a time, so that gigabytes of JSON need little memory."""

import codecs
import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from profcompare.readers.file import File
from profcompare.readers.text import lenient_json
from profcompare.support import progress
from profcompare.support.errors import InputError

MAX_BYTES = 32 << 30
EVENTS_BEGIN = re.compile(rb'"traceEvents"\s*:\s*\[')

_BLOCK = 2 << 20
_MAX_UNDIVIDED = 128 << 20  # of one event, or of all that follows the events
# Events begin with one of these keys, which objects inside an event seldom do.
_BETWEEN_EVENTS = re.compile(rb'\}\s*,(?=\s*\{\s*"(?:ph|name|cat|args|pid|ts|dur)")')

T = TypeVar("T")


class Args(msgspec.Struct, gc=False):
    correlation: int | None = None
    device: float | None = None
    grid: tuple[float, ...] | str = ""
    block: tuple[float, ...] | str = ""
    registers: float | None = msgspec.field(default=None, name="registers per thread")
    shared_memory: float | None = msgspec.field(default=None, name="shared memory")
    input_dims: msgspec.Raw = msgspec.field(default=msgspec.Raw(), name="Input Dims")


class Event(msgspec.Struct, gc=False):
    ph: str = ""
    cat: str | None = None
    name: str | None = None
    pid: int | str | None = None
    tid: int | str | None = None
    ts: float | None = None
    dur: float | None = None
    args: msgspec.Raw = msgspec.Raw(b"null")  # most events are dropped, so it is decoded later


class Device(msgspec.Struct, rename="camel"):
    id: int | None = None
    name: str | None = None
    num_sms: float | None = None
    warp_size: int | None = None


class Trace(msgspec.Struct, rename="camel"):
    trace_events: list[Event]
    device_properties: list[Device] | None = None
    synthetic: bool = False


class EventStream:
    """Iterate over it for lists of events. After that, `trace` has what surrounds them."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.trace = Trace(trace_events=[])

    def __iter__(self) -> Iterator[list[Event]]:
        begin = EVENTS_BEGIN.search(self.file.head)
        assert begin
        pending, size = b"", 0
        with self.file.open() as stream:
            opening = stream.read(begin.end()).removeprefix(codecs.BOM_UTF8)
            while block := stream.read(_BLOCK):
                size += len(block)
                self._check(size, pending)
                progress.advance(len(block))
                events, pending = self._whole_events(pending + block)
                yield events
        self.trace = self._last(opening + pending)
        yield self.trace.trace_events

    def args(self, events: list[Event]) -> list[Args]:
        text = b"[%b]" % b",".join([event.args for event in events])
        none = Args()
        return [args or none for args in self._decode(text, list[Args | None])]

    def _whole_events(self, text: bytes) -> tuple[list[Event], bytes]:
        """The events up to one of the last gaps between two, and the text that is left."""
        gaps = list(_BETWEEN_EVENTS.finditer(text, max(0, len(text) - (16 << 10))))
        gaps = gaps or list(_BETWEEN_EVENTS.finditer(text, max(0, len(text) - _BLOCK)))
        for gap in gaps[-1:] + gaps[:1]:
            try:
                whole = b"".join([b"[", memoryview(text)[: gap.start() + 1], b"]"])
                return self._decode(whole, list[Event]), text[gap.end() :]
            except msgspec.DecodeError:
                continue  # that was no gap, but a place inside an event
        return [], text

    def _last(self, text: bytes) -> Trace:
        try:
            return self._decode(text, Trace)
        except msgspec.DecodeError:
            raise self._damaged() from None

    def _decode(self, text: bytes, kind: type[T]) -> T:
        try:
            return lenient_json.decode(text, kind)
        except (msgspec.ValidationError, RecursionError) as error:
            cause = re.sub(r"\$(\.traceEvents)?\[\d+\]\.?", "", str(error))  # its place in a block
            raise InputError(f"{self.file.path}: not as PyTorch writes it ({cause})") from None

    def _check(self, size: int, pending: bytes) -> None:
        self.file.check_expansion(size)
        if size > MAX_BYTES:
            raise too_large(self.file)
        if len(pending) > _MAX_UNDIVIDED:
            raise self._damaged()

    def _damaged(self) -> InputError:
        return InputError(
            f"{self.file.path}: not valid JSON, so cut off or damaged; the program may have "
            "ended before the profiler had written it"
        )


def too_large(file: File) -> InputError:
    return InputError(
        f"{file.path}: larger than the limit of {MAX_BYTES >> 30} GiB of JSON; trace fewer steps"
    )
