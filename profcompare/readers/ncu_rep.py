"""Nsight Compute's binary reports, through NVIDIA's own package."""

import numpy as np

from profcompare.model import counters
from profcompare.model.errors import InputError
from profcompare.model.run import Array, Run
from profcompare.model.system import System
from profcompare.readers import ncu_metrics
from profcompare.readers.amd_csv import Wanted
from profcompare.readers.table import File


def recognises(file: File) -> bool:
    return file.head.startswith(b"NVR\0")


def read(file: File, wanted: Wanted) -> Run:
    try:
        import ncu_report
    except ImportError:
        raise InputError(
            f"{file.path}: reading .ncu-rep needs the extra [ncu] (pip install ncu-report); "
            "or export it with ncu -i FILE --csv --page raw"
        ) from None
    try:
        report = ncu_report.load_report(str(file.path))
        ranges = [report.range_by_idx(index) for index in range(report.num_ranges())]
        actions = [part.action_by_idx(i) for part in ranges for i in range(part.num_actions())]
    except Exception as error:  # the package documents no narrower class
        raise InputError(f"{file.path}: the report is damaged or too new ({error})") from None
    actions = [action for action in actions if action.workload_type() == action.WorkloadType_KERNEL]
    metrics: dict[str, Array] = {}
    units, model = {}, ""
    for row, action in enumerate(actions):
        for raw in action.metric_names():
            metric, name = action.metric_by_name(raw), counters.spelling(raw)
            value = metric.value()
            if name == ncu_metrics.MODEL:
                model = value
            elif isinstance(value, int | float) and np.isfinite(float(value)):
                units[name], factor = ncu_metrics.base_unit(metric.unit())
                if name not in metrics:
                    metrics[name] = np.full(len(actions), np.nan)
                metrics[name][row] = value * factor
    kernels = [action.name(action.NameBase_DEMANGLED) for action in actions]
    system = System("NVIDIA", model)
    return ncu_metrics.make_run(file.path, "report", kernels, {}, metrics, units, system, wanted)
