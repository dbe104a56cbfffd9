"""Which kernel of a run answers to which of the baseline, and which kernels the user chose."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from profcompare.model import kernel_names
from profcompare.support.errors import UsageError
from profcompare.support.text import clip, listing, nearest, plural

BY_OPTION, BY_BEING_ALONE, BY_SIMILAR_NAME = "--pair", "the only kernel of each run", "similar name"
_LONGEST_STEM = 200
_GENERATED = re.compile(
    r"(?<=__omp_offloading_)[0-9a-f]+_[0-9a-f]+|(?<=_l)\d+$|\.intern\.[0-9a-f]+"
)


@dataclass(frozen=True)
class Pairing:
    baseline_of: dict[str, str]
    how: dict[str, str]  # for the pairs of unequal names


def matching(pattern: str, kernels: Sequence[str]) -> list[str]:
    """An exact name wins, then a name as it is displayed, then a glob."""
    if (exact := kernel_names.normalize(pattern)) in kernels:
        return [exact]
    shown = {name: ("".join(p := kernel_names.parts(name)), p[0]) for name in kernels}
    return [name for name in kernels if pattern in shown[name]] or [
        name for name in kernels if any(fnmatchcase(x, pattern) for x in (name, *shown[name]))
    ]


def is_index(word: str, kernels: Sequence[str]) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,12}", word)) and word not in kernels


def by_index(word: str, ranking: Sequence[str], label: str) -> str:
    if not 0 <= int(word) < len(ranking):
        known = f"{plural(len(ranking), 'kernel')}, numbered 0 to {len(ranking) - 1}"
        raise UsageError(f"-k {word}: {label} has {known}; see --list-stats")
    return ranking[int(word)]


def no_match(option: str, word: str, kernels: Iterable[str]) -> UsageError:
    hint = nearest(word, {kernel_names.parts(name)[0] for name in kernels})
    return UsageError(f"{option}: no kernel matches '{clip(word)}'{hint or '; see --list-stats'}")


def stated_pairs(
    options: Sequence[str | tuple[str, str]], baseline: Sequence[str], runs: Sequence[Sequence[str]]
) -> list[dict[str, str]]:
    """For each run, the baseline kernel that --pair gives to a kernel of its own."""
    pairs: list[dict[str, str]] = [{} for _ in runs]
    for option in options:
        # A name can hold an equals sign itself, as in operator==.
        splits = (
            [option]
            if isinstance(option, tuple)
            else [(option[: at.start()], option[at.end() :]) for at in re.finditer("=", option)]
        )
        if not splits:
            raise UsageError(f"--pair {clip(str(option))}: expected OLD=NEW")
        old, new = next((split for split in splits if matching(split[0], baseline)), splits[0])
        if not (kernel := _one(old, baseline)):
            raise no_match("--pair", old, baseline)
        partners = [_one(new, kernels) for kernels in runs]
        if not any(partners):
            raise no_match("--pair", new, (name for kernels in runs for name in kernels))
        for found, partner in zip(pairs, partners, strict=True):
            if partner and (partner in found or kernel in found.values()):
                raise UsageError(f"--pair: '{clip(old)}' or '{clip(new)}' is in two pairs")
            if partner:
                found[partner] = kernel
    return pairs


def _one(pattern: str, kernels: Sequence[str]) -> str | None:
    found = matching(pattern, kernels)
    if len(found) > 1:
        names = listing(kernel_names.shorten(found, 60).values())
        raise UsageError(f"--pair: '{clip(pattern)}' matches {names}; name one of them")
    return found[0] if found else None


def pair(baseline: Sequence[str], run: Sequence[str], stated: dict[str, str]) -> Pairing:
    known = set(baseline)
    baseline_of = {name: old for name, old in stated.items() if name in run and old in known}
    how = dict.fromkeys(baseline_of, BY_OPTION)
    known -= set(baseline_of.values())
    baseline_of |= {name: name for name in run if name in known and name not in baseline_of}
    if len(baseline) == len(run) == 1 and not baseline_of:
        baseline_of, how = {run[0]: baseline[0]}, {run[0]: BY_BEING_ALONE}
    # A launcher that serves many operations is not evidence that two of them are the same.
    generic = {kernel_names.parts(name)[0] for name in baseline_of}

    def function(name: str) -> str:
        bare, arguments = kernel_names.parts(name)
        return bare + (re.sub(r"\d+|true|false", "", arguments) if bare in generic else "")

    likenesses: list[Callable[[str], Iterable[str]]] = [
        lambda name: ["".join(kernel_names.parts(name)).replace(" ", "")],
        lambda name: [_GENERATED.sub(_keep_line, name)],
        lambda name: [_GENERATED.sub("", function(name))],
    ]
    for old_keys, new_keys in [
        *zip(likenesses, likenesses, strict=True),
        (_own, _stems),
        (_stems, _own),
    ]:
        taken = set(baseline_of.values())
        old = [name for name in baseline if name not in taken]
        new = [name for name in run if name not in baseline_of]
        for name, partner in _unambiguous(old, new, old_keys, new_keys).items():
            baseline_of[name], how[name] = partner, BY_SIMILAR_NAME
    return Pairing(baseline_of, {name: x for name, x in how.items() if baseline_of[name] != name})


def _keep_line(found: re.Match[str]) -> str:
    return found[0] if found[0].isdigit() else ""


def _own(name: str) -> list[str]:
    return [kernel_names.parts(name)[0]]


def _stems(name: str) -> list[str]:
    """`copy_vec4` may be a version of `copy_vec` or of `copy`."""
    function = kernel_names.parts(name)[0]
    return [
        function[: at.start()]
        for at in re.finditer(r"(?<=\w{3})(_|(?<=[a-z])[A-Z\d])", function[:_LONGEST_STEM])
    ]


def _unambiguous(
    old: list[str],
    new: list[str],
    old_keys: Callable[[str], Iterable[str]],
    new_keys: Callable[[str], Iterable[str]],
) -> dict[str, str]:
    """The pairs that share a key with each other and with nobody else."""
    holders: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, (names, keys) in enumerate(((old, old_keys), (new, new_keys))):
        for name in names:
            for key in keys(name):
                holders[key][side].append(name)
    shared = [(olds, news) for olds, news in holders.values() if olds and news]
    links: dict[str, int] = defaultdict(int)
    for olds, news in shared:
        for name in (*olds, *news):
            links[name] += len(olds) * len(news)
    return {news[0]: olds[0] for olds, news in shared if links[olds[0]] == links[news[0]] == 1}
