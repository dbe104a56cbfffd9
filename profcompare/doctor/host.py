"""The questions that can be put to this machine. None of them raises."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path("/")
TIME_LIMIT = 20


def program(name: str) -> str | None:
    homes = [
        os.environ.get("ROCM_PATH"),
        os.environ.get("CUDA_HOME"),
        ROOT / "opt/rocm",
        ROOT / "usr/local/cuda",
    ]
    elsewhere = os.pathsep.join(str(Path(home, "bin")) for home in homes if home)
    return shutil.which(name) or shutil.which(name, path=elsewhere)


def on_path(name: str) -> bool:
    return bool(shutil.which(name))


def ask(name: str, *arguments: str) -> tuple[bool, str]:
    """Whether the program ran well, and what it said."""
    if not (path := program(name)):
        return False, ""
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
        return False, f"{name} gave no answer in {TIME_LIMIT} s"
    except OSError as error:
        return False, f"{name}: {error.strerror}"
    return (False, (done.stdout + done.stderr).strip()) if done.returncode else (True, done.stdout)


def files(pattern: str) -> list[Path]:
    return sorted(ROOT.glob(pattern))


def contents(pattern: str) -> list[str]:
    try:
        return [path.read_text(errors="replace").strip() for path in files(pattern)]
    except OSError:
        return []
