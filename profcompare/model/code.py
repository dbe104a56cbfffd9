"""What a report says of one launch's code, beyond its counters."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Spot:
    """All the source lines of one text, or all the instructions of one kind."""

    where: str  # the file and line of the costliest among them, if that is known
    executed: float  # instructions, counted once per wave
    time: float  # the launch's, by the share of stall samples that fell here; NaN without samples
    stall: str  # the commonest state in those samples


@dataclass(frozen=True)
class Code:
    opcodes: dict[str, float] = field(default_factory=dict)  # executed instructions
    lines: dict[str, Spot] = field(default_factory=dict)  # by text, since line numbers move
    instructions: dict[str, Spot] = field(default_factory=dict)  # by opcode with modifiers
    advice: frozenset[str] = frozenset()  # the profiler's own rules that found something
    # What was collected for those rules to look at. Empty if none were run.
    sections: frozenset[str] = frozenset()
