"""Do PyTorch and TensorFlow see the GPU, and multiply correctly on it?"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec

from profcompare.doctor.checkup import CANNOT_TELL, FAIL, PASS, Check

TIME_LIMIT = 120

_MARK = "profcompare-answer "
_MATRIX, _SQUARE = [[1.0, 2.0], [3.0, 4.0]], [[7.0, 10.0], [15.0, 22.0]]
# Each sets `product`, or leaves it None if there is no GPU.
_PROGRAMS = {
    ("PyTorch", "torch"): """
import torch as library
if library.cuda.is_available():
    matrix = library.tensor(MATRIX, device="cuda")
    product = (matrix @ matrix).tolist()
""",
    ("TensorFlow", "tensorflow"): """
import tensorflow as library
if library.config.list_physical_devices("GPU"):
    library.config.set_soft_device_placement(False)
    with library.device("/GPU:0"):
        matrix = library.constant(MATRIX)
        product = library.matmul(matrix, matrix).numpy().tolist()
""",
}
_QUIET = {
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "PYTHONWARNINGS": "ignore",
}


def examine() -> Iterator[Check]:
    for (name, module), program in _PROGRAMS.items():
        if find_spec(module):
            yield _try(name, program)
        else:
            yield Check(name, CANNOT_TELL, "not installed")


def _try(name: str, program: str) -> Check:
    """In a process of its own, since a broken install can crash or hang on import."""
    script = (
        f"import json\nMATRIX, product = {_MATRIX}, None\n{program}\n"
        f"print('\\n{_MARK}' + json.dumps([str(library.__version__), product]))"
    )
    remedy = f"Install the build of {name} for this GPU and driver (CUDA or ROCm)."
    try:
        done = subprocess.run(
            [sys.executable, "-B", "-c", script],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
            env=os.environ | _QUIET,
        )
    except subprocess.TimeoutExpired:
        return Check(
            name, FAIL, f"no answer in {TIME_LIMIT} s", "See whether the GPU is hung or in use."
        )
    if _MARK not in done.stdout:
        last = done.stderr.strip().splitlines()[-1:] or [f"exit code {done.returncode}"]
        return Check(name, FAIL, f"it crashed: {last[0][:200]}", remedy)
    version, product = json.loads(done.stdout.rpartition(_MARK)[2].splitlines()[0])
    if product is None:
        return Check(name, FAIL, f"{version} sees no GPU", remedy)
    if product != _SQUARE:
        return Check(name, FAIL, f"{version} got a matrix product wrong on the GPU", remedy)
    return Check(name, PASS, f"{version} sees the GPU and multiplies correctly")
