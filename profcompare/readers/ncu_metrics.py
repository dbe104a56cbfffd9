"""What Nsight Compute's CSV and binary reports share: metrics in base units, made into a Run."""

import re
from pathlib import Path

import numpy as np

from profcompare.model.run import Array, Run, counter_table, dispatch_table
from profcompare.model.system import System
from profcompare.readers.amd_csv import Wanted
from profcompare.readers.columns import kernel_column

MODEL = "device__attribute_display_name"
_SCRATCH = "derived_temp"  # the working of ncu's own formulas, numbered as they come
_ROUNDING = 1e-5  # the CSV prints scaled values to six decimals
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15}
_SECONDS = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0}
_FACTS = {
    "cu_per_gpu": ("device__attribute_multiprocessor_count", 1.0),
    "wave_size": ("device__attribute_warp_size", 1.0),
    "max_waves_per_cu": ("device__attribute_max_warps_per_multiprocessor", 1.0),
    "max_sclk": ("device__attribute_max_gpu_frequency_khz", 1e-3),
    "max_mclk": ("device__attribute_max_mem_frequency_khz", 1e-3),
    "gpu_l2": ("device__attribute_l2_cache_size", 1 / 1024),
    # A fused multiply-add is two operations.
    "valu_f32_rate": ("sm__sass_thread_inst_executed_op_ffma_pred_on.avg.peak_sustained", 2.0),
    "valu_f64_rate": ("sm__sass_thread_inst_executed_op_dfma_pred_on.avg.peak_sustained", 2.0),
}


def base_unit(unit: str) -> tuple[str, float]:
    """The unit without its prefix, and the factor to it. Plain times become nanoseconds."""
    above, _, below = unit.strip().lower().partition("/")
    factor = 1.0
    if time := re.fullmatch(r"([num]?)s(econd)?", above):
        above, factor = "ns", round(_SECONDS[time[1]] * 1e9)
    elif size := re.fullmatch(r"([kmgtp]?)(byte|hz)", above):
        above, factor = size[2], _PREFIXES[size[1]]
    if time := re.fullmatch(r"([num]?)s(econd)?", below):
        below, factor = "s", factor / _SECONDS[time[1]]
    elif size := re.fullmatch(r"([kmg])byte", below):
        below, factor = "byte", factor * _PREFIXES[size[1]]  # ncu scales these the same way
    unit = f"{above}/{below}" if below else above
    return "hz" if unit == "cycle/s" else unit, factor


def make_run(
    path: Path,
    layout: str,
    kernels: list[str],
    launches: dict[str, Array],
    metrics: dict[str, Array],
    units: dict[str, str],
    system: System,
    wanted: Wanted,
) -> Run:
    """`launches` holds what the file states outside its metrics."""
    absent = np.full(len(kernels), np.nan)

    def metric(name: str) -> Array:
        return metrics.get(name, absent)

    def first(name: str) -> float:
        return float(metric(name)[0]) if kernels else np.nan

    shared = "launch__shared_mem_per_block"
    columns = {
        "gpu": metric("device__attribute_device_index"),
        "grid": metric("launch__grid_size") * metric("launch__block_size"),
        "workgroup": metric("launch__block_size"),
        "lds": np.round(metric(f"{shared}_static") + metric(f"{shared}_dynamic")),
        "vgprs": metric("launch__registers_per_thread"),
        "duration": metrics.get("gpu__time_duration.sum", metric("gpu__time_duration.avg")),
    }
    columns |= {name: values for name, values in launches.items() if not np.isnan(values).all()}
    facts = {fact: first(name) * scale for fact, (name, scale) in _FACTS.items()}
    # Two transfers a clock, over a bus whose width is given in bits.
    facts["hbm_bw"] = (
        facts["max_mclk"] * 2 * first("device__attribute_global_memory_bus_width") / 8e3
    )
    capability = [first(f"device__attribute_compute_capability_{p}") for p in ("major", "minor")]
    arch = system.arch if np.isnan(capability).any() else "sm_{:.0f}{:.0f}".format(*capability)
    kept = {
        name: values
        for name, values in metrics.items()
        if wanted(name) and not name.startswith(_SCRATCH) and not np.isnan(values).all()
    }
    return Run(
        str(path),
        f"Nsight Compute ({layout})",
        dispatch_table(kernel_column(kernels), columns),
        counter_table(len(kernels), kept),
        System(
            "NVIDIA",
            system.model.removeprefix("NVIDIA "),
            arch,
            {fact: value for fact, value in facts.items() if value > 0},
        ),
        units={name: units[name] for name in kept if units.get(name)},
        rounding=_ROUNDING,
    )
