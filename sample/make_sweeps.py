"""Writes the synthetic pair of NVBench results in sample/sweeps. No GPU measured them.

    python sample/make_sweeps.py [FOLDER]

Both time an invented reduction. The one in `after` costs more to start, and moves data faster.
"""

import gzip
import json
import sys
from pathlib import Path

BYTES = {"F32": 4, "F64": 8}
POWERS = range(12, 29, 2)


def state(kind, power, start_us, gigabytes_per_second):
    seconds = start_us / 1e6 + BYTES[kind] * 2**power / gigabytes_per_second / 1e9
    summaries = {"sample_size": 500, "time/gpu/mean": seconds, "time/gpu/stdev/relative": 0.02}
    return {
        "device": 0,
        "type_config_index": list(BYTES).index(kind),
        "axis_values": [
            {"name": "T", "type": "string", "value": kind},
            {"name": "Elements", "type": "int64", "value": str(2**power)},
        ],
        "summaries": [
            {"tag": f"nv/cold/{tag}", "data": [{"name": "value", "value": f"{value:.6g}"}]}
            for tag, value in summaries.items()
        ],
        "is_skipped": False,
    }


def results(**costs):
    states = [state(kind, power, **costs) for kind in BYTES for power in POWERS]
    return {
        "meta": {"argv": ["synthetic: modelled by sample/make_sweeps.py"]},
        "devices": [{"id": 0, "name": "Invented GPU", "sm_version": 900}],
        "benchmarks": [
            {"name": "reduce", "axes": [{"name": "Elements", "flags": "pow2"}], "states": states}
        ],
    }


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    pair = {
        "before": results(start_us=6, gigabytes_per_second=900),
        "after": results(start_us=9, gigabytes_per_second=1500),
    }
    for name, content in pair.items():
        packed = gzip.compress(json.dumps(content, indent=1).encode(), mtime=0)
        (folder / f"{name}.json.gz").write_bytes(packed)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "sweeps")
