"""The questions that can be put to this machine. None of them raises."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path("/")
TIME_LIMIT = 20

_CAP_SYS_ADMIN, _CAP_PERFMON = 1 << 21, 1 << 38


@dataclass(frozen=True)
class Answer:
    ok: bool
    text: str  # empty if the program is not there


def rocm_folders() -> list[Path]:
    """Where ROCm can be installed, the likeliest first."""
    folders = _named_by("ROCM_PATH", "ROCM_HOME", "ROCM_DIR")
    if profiler := shutil.which("rocprofv3"):
        folders.append(Path(profiler).resolve().parent.parent)
    return [*folders, ROOT / "opt/rocm"]


def _named_by(*variables: str) -> list[Path]:
    return [Path(os.environ[name]) for name in variables if os.environ.get(name)]


def program(name: str) -> str | None:
    homes = [*rocm_folders(), *_named_by("CUDA_HOME"), ROOT / "usr/local/cuda"]
    elsewhere = os.pathsep.join(str(home / "bin") for home in homes)
    return shutil.which(name) or shutil.which(name, path=elsewhere)


def on_path(name: str) -> bool:
    return bool(shutil.which(name))


def ask(name: str, *arguments: str) -> Answer:
    path = program(name)
    if not path:
        return Answer(ok=False, text="")
    try:
        done = subprocess.run(
            [path, *arguments],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT,
            stdin=subprocess.DEVNULL,
        )
    except subprocess.TimeoutExpired:
        return Answer(ok=False, text=f"{name} gave no answer in {TIME_LIMIT} s")
    except OSError as error:
        return Answer(ok=False, text=f"{name}: {error.strerror}")
    if done.returncode:
        return Answer(ok=False, text=(done.stdout + done.stderr).strip())
    return Answer(ok=True, text=done.stdout)


def files(pattern: str) -> list[Path]:
    return sorted(ROOT.glob(pattern))


def read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def contents(pattern: str) -> list[str]:
    """Of those files that can be read."""
    return list(filter(None, map(read, files(pattern))))


def may_monitor_performance() -> bool:
    """Whether this process has CAP_PERFMON, or CAP_SYS_ADMIN, which includes it."""
    effective = re.search(r"CapEff:\s*([0-9a-f]+)", read(ROOT / "proc/self/status"))
    return bool(effective and int(effective[1], 16) & (_CAP_SYS_ADMIN | _CAP_PERFMON))
