"""Synthetic results of NVBench, in the layouts that it has had."""

import json
from pathlib import Path

DEVICE = {"name": "NVIDIA Synthetic", "sm_version": 900, "number_of_sms": 100}
_TYPES = {int: "int64", float: "float64", str: "string"}
_TITLES = {
    "nv/cold/sample_size": "Number of Samples (Cold)",
    "nv/cold/time/gpu/mean": "Average GPU Time (Cold)",
    "nv/cold/time/gpu/stdev/relative": "GPU Relative Standard Deviation (Cold)",
}


def state(us=100.0, noise=0.005, samples=1000, device=0, name="copy", more=(), **axes):
    """Without a time, it was skipped."""
    summaries = us and dict(zip(_TITLES, (samples, us / 1e6, noise), strict=True)) | dict(more)
    return {"benchmark": name, "device": device, "axes": axes, "summaries": summaries}


def results(path, *states, old=False):
    """Axes called Elements are powers of two. `old` is the layout of 2021."""
    benchmarks = {}
    for one in states:
        benchmarks.setdefault(one["benchmark"], []).append(_state(one, old))
    flags = _listed({"Elements": {"flags": "pow2"}}, old)
    content = {
        "devices": [{"id": number, **DEVICE} for number in range(4)],
        "benchmarks": [
            {"name": name, "axes": flags, "states": dict(enumerate(own)) if old else own}
            for name, own in benchmarks.items()
        ],
    }
    Path(path).write_text(json.dumps(content, indent=2))
    return Path(path)


def _state(one, old):
    summaries = {} if old else []
    for tag, value in (one["summaries"] or {}).items():
        if old:
            summaries[_TITLES[tag]] = {"value": _value(value)}
        else:
            summaries.append({"tag": tag, "data": [{"name": "value", **_value(value)}]})
    return {
        "device": one["device"],
        "type_config_index": 0,
        "axis_values": _listed({name: _value(x) for name, x in one["axes"].items()}, old) or None,
        "summaries": summaries or None,
        "is_skipped": not one["summaries"],
        "skip_reason": one.get("reason", ""),
    }


def _value(value):
    return {"type": _TYPES[type(value)], "value": str(value)}


def _listed(by_name, old):
    return by_name if old else [{"name": name, **fields} for name, fields in by_name.items()]
