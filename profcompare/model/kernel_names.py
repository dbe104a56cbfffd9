"""Kernel names: one spelling for comparison, and short ones for display."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from profcompare.model import tags

ALL = "(all)"
UNNAMED = "(unnamed)"
WIDTHS = range(26, 65)  # of short names, by the room that a report has

_DESCRIPTOR = re.compile(r"( \[clone \.kd\]| \(\.kd\)|\.kd)$")
_QUALIFIER = re.compile(r"\(anonymous namespace\)::|<?unnamed>::|\b\w+::")
_BRACKET = re.compile(r"[<>()]")
_WORD = re.compile(r"\w+")
_OF_RUNTIME = re.compile(r"__amd_rocclr_|mem(cpy|set)\d+(_post)?\b")
# With relocatable device code, nvcc puts the name of its temporary file before a static kernel.
_OF_STATIC_KERNEL = re.compile(r"__nv_static_\d+_\w*?_(?=_Z)")
_DETAIL = re.compile(rf"{tags.IN_A_NAME}| \[(grid|workgroup) [^][]*\]$")


def normalize(name: str) -> str:
    """The demangled name, without the suffix that some collectors add."""
    name = _DESCRIPTOR.sub("", name.strip(" \t"))
    if name.startswith("_Z"):
        from pydemumble import demangle

        return demangle(name) or name
    return name or UNNAMED


def is_of_runtime(name: str) -> bool:
    """The kernels with which HIP and CUDA themselves copy and fill memory."""
    return bool(_OF_RUNTIME.match(name))


def with_detail(name: str, detail: str) -> str:
    """The name of a row that holds only some of a kernel's launches."""
    return f"{name} [{detail}]" if detail else name


def _readable(kernel: str) -> str:
    prefix = _OF_STATIC_KERNEL.match(kernel)
    return normalize(kernel[prefix.end() :]) if prefix else kernel


@lru_cache(maxsize=1 << 16)
def parts(name: str) -> tuple[str, str]:
    """The bare function name and its template arguments: `("gemm", "<128, half>")`."""
    text = _QUALIFIER.sub("", _readable(_DETAIL.sub("", name))).removeprefix("void ")
    opening = _BRACKET.search(text)
    if not opening or not opening.start():
        return text or name, ""
    depth = 0
    for bracket in _BRACKET.finditer(text, opening.start()) if opening[0] == "<" else ():
        depth += {"<": 1, ">": -1}.get(bracket[0], 0)
        if not depth:
            return text[: opening.start()], text[opening.start() : bracket.end()]
    return text[: opening.start()], ""


def shorten(names: Iterable[str], width: int) -> dict[str, str]:
    """A display name for each name, of at most `width` characters and its detail. None repeats."""
    kernel_of = {name: _DETAIL.sub("", name) for name in names}
    alike = defaultdict(list)  # static kernels of two builds can read alike
    for kernel in sorted(set(kernel_of.values())):
        alike[_readable(kernel)].append(kernel)
    short = {}
    for readable, text in _shorten(alike, width).items():
        for number, kernel in enumerate(alike[readable], 1):
            short[kernel] = f"{text} #{number}" if len(alike[readable]) > 1 else text
    return {name: short[kernel] + name[len(kernel) :] for name, kernel in kernel_of.items()}


def _shorten(names: Iterable[str], width: int) -> dict[str, str]:
    families = defaultdict(list)
    for name in sorted(set(names)):
        families[parts(name)[0]].append(name)
    short = {}
    for function, members in families.items():
        short.update(_tell_apart(function, members, width))
    uses, numbers = Counter(short.values()), Counter[str]()
    for name, text in short.items():
        if uses[text] > 1:
            while short[name] in uses:
                numbers[text] += 1
                suffix = f" #{numbers[text]}"
                short[name] = _cut(text, width - len(suffix)) + suffix
            uses[short[name]] = 1
    return short


def _plain_choices(function: str, names: list[str], width: int) -> Iterator[dict[str, str]]:
    """The best first. Most kernels take that one, so the rest are made only on demand."""
    yield {name: function + parts(name)[1] for name in names}
    yield {name: _QUALIFIER.sub("", name).removeprefix("void ") for name in names}
    yield {name: name for name in names}
    yield _by_arguments(function, names, width - len(function) - 2)


def _tell_apart(function: str, names: list[str], width: int) -> dict[str, str]:
    for choice in _plain_choices(function, names, width):
        if len(set(choice.values())) == len(names) and max(map(len, choice.values())) <= width:
            return choice
    if len(names) == 1:
        return {names[0]: _cut(function, width)}
    short = {}
    for name, words in _telling_words(names, width - len(function) - 2).items():
        shown = ",".join(words)
        stem = _cut(function, max(width // 3, width - len(shown) - 2))
        short[name] = (
            f"{stem}<{_cut(shown, width - len(stem) - 2)}>" if shown else _cut(function, width)
        )
    return short


def _by_arguments(function: str, names: list[str], room: int) -> dict[str, str]:
    """With only the template arguments that differ, if those nearly fit."""
    lists = [_arguments(parts(name)[1]) for name in names]
    differing = [column for column in zip(*lists, strict=False) if len(set(column)) > 1]
    shown = [",".join(own) for own in zip(*differing, strict=True)]
    if not shown or max(map(len, shown)) > 1.5 * room:
        return {}
    return {name: f"{function}<{_cut(x, room)}>" for name, x in zip(names, shown, strict=True)}


def _arguments(template: str) -> list[str]:
    """`<pair<int, int>, 4>` has two."""
    found: list[str] = []
    depth = 0
    for piece in template[1:-1].replace(", ", ",").split(","):
        found.append(f"{found.pop()},{piece}" if depth else piece)
        depth += sum(1 if bracket in "<(" else -1 for bracket in _BRACKET.findall(piece))
    return found


def _telling_words(names: list[str], room: int, rounds: int = 2) -> dict[str, list[str]]:
    """The words that set each name apart from the others, or else the most telling one."""
    words = {name: list(dict.fromkeys(_WORD.findall(name))) for name in names}
    uses = Counter(word for found in words.values() for word in found)
    chosen, alike = {}, defaultdict(list)
    for name, found in words.items():
        telling = [word for word in found if uses[word] < len(names)]
        if telling and len(",".join(telling)) > room:
            telling = [min(telling, key=lambda word: (rounds > 1 and len(word) < 8, uses[word]))]
        chosen[name] = telling
        alike[tuple(telling)].append(name)
    for same in alike.values():
        if 1 < len(same) < len(names) and rounds > 1:
            for name, more in _telling_words(same, 8, rounds - 1).items():
                chosen[name] = chosen[name] + [word for word in more if len(word) <= 8]
    return chosen


def _cut(text: str, width: int) -> str:
    """Generated names differ at either end, so the middle goes."""
    tail = (width - 2) // 3
    return text if len(text) <= width else f"{text[: width - 2 - tail]}..{text[len(text) - tail :]}"
