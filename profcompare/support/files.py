"""Output files, which are written whole or not at all."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from profcompare.support.errors import UsageError


def write(path: Path, text: Iterable[str]) -> None:
    is_device = path.exists() and not path.is_file()  # /dev/stdout or a pipe cannot be replaced
    target = path if is_device else path.resolve()
    draft = target if is_device else target.with_name(f".profcompare-{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.writelines(text)
        if not is_device:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise UsageError(f"{path}: cannot write it: {error.strerror}") from None
    finally:
        if not is_device and draft.exists():
            draft.unlink()
