"""What differs between AMD and NVIDIA machines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from profcompare.doctor.checkup import Check


@dataclass(frozen=True)
class Gpus:
    models: list[str]
    complaint: str = ""  # what the vendor's tool said, if it failed


@dataclass(frozen=True)
class Mask:
    """A *_VISIBLE_DEVICES variable that is in force."""

    name: str
    value: str
    among: int | None  # how many GPUs it chooses from, if that is known


@dataclass(frozen=True, kw_only=True)
class Vendor:
    gpus: Callable[[], Gpus]
    masks: Callable[[Gpus], list[Mask]]
    devices: tuple[str, ...]  # patterns of files; the driver's own comes first
    device_remedy: str
    profilers: dict[str, str]  # with the command that makes a file for us, the best first
    checks: Callable[[Gpus], Sequence[Check]]
