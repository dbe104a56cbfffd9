"""Hardware facts: what the files state, completed and corrected from configs/gpus.yaml."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from profcompare.model.note import Note
from profcompare.model.system import CEILINGS, FACTS, System
from profcompare.readers.hardware_files import ALIASES
from profcompare.readers.table import key
from profcompare.support.config import shipped
from profcompare.support.errors import UsageError
from profcompare.support.text import clip, listing, nearest

CDNA = ("cdna1", "cdna2", "cdna3", "cdna4")
UNSTATED, OTHER_AMD, NVIDIA = "unstated_amd", "other_amd", "nvidia"
FAMILIES = (*CDNA, UNSTATED, OTHER_AMD, NVIDIA)

_TEXT_FACTS = ("gpu_arch", "gpu_model", "compute_partition", "memory_partition")
_ESSENTIAL = ("cu_per_gpu", "num_xcd", "max_sclk", "max_mclk")
_DERIVED = ("cu_ghz", "sqc_ghz")  # cycles per nanosecond of all compute units, or scalar caches

Corrections = Mapping[str, str | float]


def family(system: System) -> str:
    if system.vendor == "NVIDIA":
        return NVIDIA
    for name, entry in shipped("gpus.yaml")["families"].items():
        if system.arch in entry["archs"]:
            return name
    return OTHER_AMD if system.arch else UNSTATED


def architectures() -> list[str]:
    return [arch for entry in shipped("gpus.yaml")["families"].values() for arch in entry["archs"]]


def constant_names() -> set[str]:
    newest = shipped("gpus.yaml")["families"][CDNA[-1]]["constants"]
    return {*FACTS, *CEILINGS.values(), *_DERIVED, *newest}


def constants(system: System) -> dict[str, float]:
    """Every constant that a formula can name. The unknown ones are NaN."""
    found = dict.fromkeys(constant_names(), math.nan)
    found |= shipped("gpus.yaml")["families"].get(family(system), {}).get("constants", {})
    found |= system.facts
    found["cu_ghz"] = found["cu_per_gpu"] * found["max_sclk"] / 1000
    found["sqc_ghz"] = found["sqc_per_gpu"] * found["max_sclk"] / 1000
    return {name: float(value) for name, value in found.items()}


def same_gpu(one: System, other: System) -> bool:
    """False only where what both state shows that they differ."""
    pairs: list[tuple[object, object]] = [(one.vendor, other.vendor), (one.arch, other.arch)]
    pairs.append((one.facts.get("cu_per_gpu"), other.facts.get("cu_per_gpu")))
    if one.vendor == "NVIDIA":  # the details page names no model
        pairs.append((one.model, other.model))
    else:  # MI200 and MI300 name whole series
        pairs.append((_model(one), _model(other)))
    return all(ours == theirs for ours, theirs in pairs if ours and theirs)


def parse_corrections(given: Corrections) -> dict[str, str | float]:
    names = {
        key(a): name for name in (*FACTS, *_TEXT_FACTS) for a in (name, *ALIASES.get(name, ()))
    }
    names["l2banks"] = "total_l2_chan"
    parsed: dict[str, str | float] = {}
    for raw, value in given.items():
        if key(raw) not in names:
            hint = nearest(raw, (*FACTS, *_TEXT_FACTS))
            raise UsageError(f"--specs-correction: unknown name '{clip(raw)}'{hint}")
        name = names[key(raw)]
        try:
            parsed[name] = str(value).strip() if name in _TEXT_FACTS else float(value)
            if name in FACTS and not 0 < float(value) < math.inf:
                raise ValueError
        except ValueError:
            problem = f"must be a positive number, not '{clip(str(value))}'"
            raise UsageError(f"--specs-correction: {name} {problem}") from None
    return parsed


def complete(stated: System, corrections: Corrections) -> tuple[System, tuple[Note, ...]]:
    """The system to compute with, and a note on all in it that the files did not say."""
    texts = {name: str(value) for name, value in corrections.items() if name in _TEXT_FACTS}
    given = {name: float(value) for name, value in corrections.items() if name in FACTS}
    system = replace(
        stated,
        arch=texts.pop("gpu_arch", stated.arch).lower(),
        model=texts.pop("gpu_model", stated.model),
        details=stated.details | texts,
    )
    notes = []
    if corrections:
        changes = (f"{name} {_show(value)}" for name, value in corrections.items())
        notes.append(f"Set by --specs-correction: {listing(changes, 20)}.")
    if family(system) not in CDNA:
        if family(system) == OTHER_AMD:
            notes.append(f"{system.arch} has no metric catalogue, only times and raw counters.")
        return replace(system, facts=stated.facts | given), tuple(map(Note, notes))

    model = _model(system, by_chip="gpu_model" not in corrections)
    facts = _known_facts(system, model, given)
    changes_made = [
        f"{name} {_show(value)}"
        + (f" (not {_show(stated.facts[name])})" if name in stated.facts else "")
        for name, value in facts.items()
        if name not in given
        and not math.isclose(value, stated.facts.get(name, 0), rel_tol=1e-3)
        # Newer files leave these two to be worked out, which is no guess.
        and not (name in ("hbm_bw", "num_hbm_channels") and name not in stated.facts)
    ]
    if model and _fits(model, facts) and not system.model.upper().startswith(model):
        if _model(system, by_chip=False):
            changes_made.insert(0, f"model {model} by its chip id (not {system.model})")
        system = replace(system, model=model)
    if changes_made:
        notes.append(
            f"Hardware facts that the profile lacks or gets wrong, from what is known of the "
            f"{system.name}: {listing(changes_made, 20)}. Override with --specs-correction."
        )
    if unknown := [name for name in _ESSENTIAL if name not in facts]:
        notes.append(
            f"The profile does not give {listing(unknown)}, and the GPU model does not settle "
            "it; what needs it is n/a. Supply it with --specs-correction."
        )
    return replace(system, facts=facts), tuple(map(Note, notes))


def _show(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.10g}"


def _model(system: System, by_chip: bool = True) -> str:
    models = shipped("gpus.yaml")["models"]
    for name, entry in models.items():
        if by_chip and system.details.get("gpu_chip_id", "") in map(str, entry["chip_ids"]):
            return name
    name = re.split(r"[_ ]", system.model.upper())[0]
    return name if name in models else ""


def _fits(model: str, facts: Mapping[str, float]) -> bool:
    per_die = shipped("gpus.yaml")["models"][model]["cus_per_xcd"]
    return facts.get("cu_per_gpu") == per_die * facts.get("num_xcd", 0)


def _known_facts(system: System, model: str, given: dict[str, float]) -> dict[str, float]:
    gpus = shipped("gpus.yaml")
    kind: dict[str, Any] = gpus["families"][family(system)]
    facts = system.facts | kind.get("certain", {}) | given
    if "engines_per_xcd" in kind and facts.get("se_per_gpu", 1) % kind["engines_per_xcd"] == 0:
        facts |= {"num_xcd": facts["se_per_gpu"] / kind["engines_per_xcd"]} | given
    if "l2_channels_per_xcd" in kind and "num_xcd" in facts:
        facts["total_l2_chan"] = kind["l2_channels_per_xcd"] * facts["num_xcd"]
    entry = gpus["models"][model] if model and _fits(model, facts) else {}
    usual = kind["facts"] | entry.get("facts", {})
    if facts.get("num_xcd", 0) == entry.get("whole", {}).get("num_xcd"):
        usual |= entry["whole"]
    # Some releases report the engine clock for the memory as well.
    if facts.get("max_mclk") == facts.get("max_sclk") and "max_mclk" in usual:
        facts["max_mclk"] = usual["max_mclk"]
    facts = usual | facts | entry.get("certain", {})
    partition = system.details.get("memory_partition", "").upper()
    if "memory_channels" not in kind:
        facts["num_hbm_channels"] = facts["total_l2_chan"]
    elif partition in kind["memory_channels"]:
        facts["num_hbm_channels"] = kind["memory_channels"][partition]
    facts |= given
    if "max_mclk" in facts and "num_hbm_channels" in facts:
        facts["hbm_bw"] = facts["max_mclk"] * 32 * facts["num_hbm_channels"] / 1000
    return {name: float(value) for name, value in (facts | given).items()}
