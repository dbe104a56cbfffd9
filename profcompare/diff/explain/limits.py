"""What limits a kernel in one run, and what to try next. The data is in configs/limits.yaml."""

import math
from dataclasses import dataclass
from typing import Any

from profcompare.diff.explain.kernel import Profile
from profcompare.diff.explain.rules import condition
from profcompare.support.config import shipped

SATURATED = 0.6  # with every unit below this share of its peak, a kernel is waiting, not working
_ABOUT_AS_BUSY = 0.95
LATENCY = "latency"


@dataclass(frozen=True)
class Limit:
    bound: str = ""  # memory, compute or latency; nothing where the counters cannot tell
    unit: str = ""  # the busiest one that was measured, by name
    busy: float = math.nan  # percent
    possible_occupancy: float = math.nan  # percent
    capped_by: str = ""  # the resource that keeps occupancy below 100%
    next_step: str = ""
    is_saturated: bool = False  # the unit is the limit


def limit_of(profile: Profile) -> Limit:
    unit, resource = _busiest(profile), capping_resource(profile)
    bound = _bound(profile, unit)
    # The bound can come from a unit that was not measured by itself.
    is_saturated = bound not in ("", LATENCY) and profile.share(unit) >= _ABOUT_AS_BUSY * SATURATED
    return Limit(
        bound=bound,
        unit=_units()[unit]["name"] if unit else "",
        busy=100 * min(profile.share(unit), 1.0) if unit else math.nan,
        possible_occupancy=profile["occupancy.possible"],
        capped_by=resource,
        next_step=_next_step(profile, unit if is_saturated else bound, resource),
        is_saturated=is_saturated,
    )


def busiest_share(profile: Profile) -> float:
    unit = _busiest(profile)
    return min(profile.share(unit), 1.0) if unit else math.nan


def share_where_used(profile: Profile, key: str) -> float:
    """As `Profile.share`, but a unit's average leaves out the compute units that got no work."""
    used = profile["launch.grid"] / profile["launch.workgroup"] / profile.compute_units
    if used < 1 and key in _units() and not _units()[key].get("shared"):
        return min(profile.share(key) / used, 1.0)
    return profile.share(key)


def capping_resource(profile: Profile) -> str:
    if not profile["occupancy.possible"] < 100:
        return ""
    resources = shipped("limits.yaml")["resources"]
    allowed = {name: profile[entry["allows"]] for name, entry in resources.items()}
    if any(map(math.isnan, allowed.values())):
        return ""
    return str(min(allowed, key=allowed.__getitem__))


def capping_fact(profile: Profile) -> str:
    """The metric that says how much of the capping resource the kernel takes."""
    resource = capping_resource(profile)
    return shipped("limits.yaml")["resources"][resource]["fact"] if resource else ""


def _units() -> dict[str, dict[str, Any]]:
    units: dict[str, dict[str, Any]] = shipped("limits.yaml")["units"]
    return units


def _busiest(profile: Profile) -> str:
    shares = {key: profile.share(key) for key in _units() if profile.share(key) >= 0}
    own = {key: share for key, share in shares.items() if not _units()[key].get("backs_up")}
    if max(own.values(), default=0) >= SATURATED:
        shares = own
    most = max(shares.values(), default=0)
    return next((key for key, share in shares.items() if share >= _ABOUT_AS_BUSY * most), "")


def _bound(profile: Profile, unit: str) -> str:
    if any(profile.share(key) >= SATURATED for key in _units()):
        return str(_units()[unit]["bound"])
    # A run without times has no busy times, but can still have these percentages.
    for bound in ("memory", "compute"):
        if profile[f"limit.{bound}"] >= 100 * SATURATED:
            return bound
    all_compute = "limit.compute" in profile.values or "busy.sm" in profile.values
    return LATENCY if all_compute and "limit.memory" in profile.values else ""


def _next_step(profile: Profile, limit: str, resource: str) -> str:
    for step in shipped("limits.yaml")["steps"]:
        fits = limit in step.get("for", [limit]) and resource == step.get("capped_by", resource)
        conditions = map(condition, step.get("when", ()))
        if fits and all(one.holds(profile.__getitem__) for one in conditions):
            return str(step["try"])
    return ""
