"""Applies -k, and gives each kernel one row that all runs share."""

from collections.abc import Sequence
from dataclasses import dataclass

from profcompare.diff.match import pairing
from profcompare.diff.match.pairing import Pairing
from profcompare.summary.summary import Summary


@dataclass(frozen=True)
class Alignment:
    summaries: list[Summary]
    names: list[list[str | None]]  # for each run, its kernel in each row
    how: list[dict[str, str]]  # for each run after the first, why unequal names are paired


def align(
    summaries: Sequence[Summary],
    labels: Sequence[str],
    choices: Sequence[Sequence[str]],
    pairs: Sequence[str | tuple[str, str]],
) -> Alignment:
    """`choices` holds no list of -k values, one for all runs, or one for each."""
    rankings = [summary.ranking for summary in summaries]
    stated = pairing.stated_pairs(pairs, rankings[0], rankings[1:])
    if len(choices) > 1:
        rankings = [_chosen(*each) for each in zip(choices, rankings, labels, strict=True)]
    pairings = [pairing.pair(rankings[0], *each) for each in zip(rankings[1:], stated, strict=True)]
    if len(choices) == 1:
        rankings = _chosen_everywhere(choices[0], rankings, pairings, labels[0])

    rows = {(True, name): row for row, name in enumerate(rankings[0])}
    placed = [{row: name for (_, name), row in rows.items()}]
    for ranking, paired in zip(rankings[1:], pairings, strict=True):
        keys = [
            (name in paired.baseline_of, paired.baseline_of.get(name, name)) for name in ranking
        ]
        placed.append(
            {rows.setdefault(key, len(rows)): name for key, name in zip(keys, ranking, strict=True)}
        )
    return Alignment(
        [
            s.keep(s.groups.kernel.isin(set(r)).to_numpy())
            for s, r in zip(summaries, rankings, strict=True)
        ],
        [[names.get(row) for row in range(len(rows))] for names in placed],
        [paired.how for paired in pairings],
    )


def _chosen(words: Sequence[str], ranking: list[str], label: str) -> list[str]:
    chosen = set()
    for word in words:
        if pairing.is_index(word, ranking):
            chosen.add(pairing.by_index(word, ranking, label))
        elif found := pairing.matching(word, ranking):
            chosen.update(found)
        else:
            raise pairing.no_match(f"-k, in {label}", word, ranking)
    return [name for name in ranking if name in chosen or not words]


def _chosen_everywhere(
    words: Sequence[str], rankings: list[list[str]], pairings: list[Pairing], label: str
) -> list[list[str]]:
    """An index counts in the baseline, and every choice brings its partners along."""
    everyone = list(dict.fromkeys(name for ranking in rankings for name in ranking))
    named: set[str] = set()
    baseline: set[str] = set()
    for word in words:
        if pairing.is_index(word, everyone):
            baseline.add(pairing.by_index(word, rankings[0], label))
        elif found := pairing.matching(word, everyone):
            named.update(found)
        else:
            raise pairing.no_match("-k", word, everyone)
    baseline |= named | {
        old for p in pairings for new, old in p.baseline_of.items() if new in named
    }
    chosen = [[name for name in rankings[0] if name in baseline]]
    for ranking, paired in zip(rankings[1:], pairings, strict=True):
        partner = paired.baseline_of
        chosen.append(
            [n for n in ranking if (partner[n] in baseline if n in partner else n in named)]
        )
    return chosen
