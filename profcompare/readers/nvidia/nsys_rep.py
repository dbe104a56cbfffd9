"""Reports of Nsight Systems. The format is closed, so `nsys` converts them first."""

import shlex
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from profcompare.model.run import Run
from profcompare.readers.file import File
from profcompare.readers.nvidia import nsys_sqlite
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.support.errors import InputError
from profcompare.support.text import clip


def recognises(file: File) -> bool:
    return file.head.startswith(b"NVIDIA Tegra Profiler Report")


def read(file: File, options: Options) -> Run:
    by_hand = f"nsys export --type sqlite {shlex.quote(str(file.path))}"
    nsys = shutil.which("nsys")
    if nsys is None:
        raise InputError(
            f"{file.path}: only nsys opens its reports, and there is none on the PATH; where "
            f"there is one, run `{by_hand}` and give the .sqlite file"
        )
    # nsys goes by a file's suffix, and knows no gzip.
    with file.unpacked(".nsys-rep") as report, TemporaryDirectory(prefix="profcompare-") as folder:
        export = Path(folder, "report.sqlite")
        command = [nsys, "export", "--type=sqlite", "--quiet=true", f"--output={export}"]
        try:
            done = subprocess.run(
                [*command, str(report.resolve())], stdin=subprocess.DEVNULL, capture_output=True
            )
        except OSError as error:
            raise InputError(f"{file.path}: cannot run {nsys}: {error.strerror}") from None
        if done.returncode or not export.exists():
            said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
            raise InputError(
                f"{file.path}: nsys could not convert it ({clip(said, 300)}); it is damaged, or "
                f"needs a newer nsys to run `{by_hand}`"
            )
        return nsys_sqlite.read_export(File(export), source=str(file.path))


READER = Reader(
    name="Nsight Systems report",
    offers=Offers.LAUNCHES | Offers.CLOCK,
    recognises=recognises,
    read=read,
    preference=Preference.CLOSED,
)
