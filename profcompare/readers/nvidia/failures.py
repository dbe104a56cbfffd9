"""What NVIDIA's profilers say when a profile fails, and what to do about it."""

import re
from collections.abc import Sequence
from itertools import islice

from profcompare.model.note import Note
from profcompare.readers.file import File
from profcompare.readers.text import log
from profcompare.support.errors import InputError
from profcompare.support.text import clip, listing

_MESSAGE = re.compile(
    r"(?:==ERROR==|== ?(?:Error|Warning):|==WARNING==|SKIPPED:|(?=No kernels were profiled))"
    r" *([^\n]+)"
)
_ERROR = re.compile(r"==(?:ERROR==|(?:\d+|====)== Error:) *([^\n]+)")
_LOST_RECORDS = re.compile(r"== Warning: ([^\n]*invalid (?:timestamps|records)[^\n]*)")
_REPORT = re.compile(r"(?:==PROF== Report: |Generated:\s+)([^\n]+\.(?:ncu-repz?|nsys-rep))")
_MOST_MESSAGES = 1000

# One failure leads to several messages. Causes come before their consequences here.
_REMEDIES = {
    r"NVGPUCTRPERM|not have permission|[Ii]nsufficient priv": (
        "profile as root, or have the driver loaded with NVreg_RestrictProfilingToAdminUsers=0"
    ),
    r"driver resource": "stop whatever else reads the counters (dcgmi profile --pause), then retry",
    r"nvprof is not supported": "profile with nsys or ncu instead",
    r"not supported on|not compatible|driver version|Unknown Error on device": (
        "use a version of the profiler that supports this GPU, driver and system"
    ),
    r"Failed to find metric|Invalid (metric|event)|No metrics to collect": (
        "check the names given to --metrics and --section, and that the sections are installed"
    ),
    r"LaunchFailed|Failed to (prepare|profile)": (
        "check the kernel with compute-sanitizer; if it is sound, try --replay-mode application"
    ),
    r"invalid timestamps": "raise nvprof's --device-buffer-size, and profile again",
    r"error code|non-zero|received signal|[Nn]ot found|not exist|No such file": (
        "make the program run without the profiler first"
    ),
    r"No kernels were profiled|No CUDA application|not contain (CUDA|GPU) (kernel|trace)": (
        "check that the program launches kernels and that no filter excludes them; ncu follows "
        "child processes with --target-processes all"
    ),
}


def cause(file: File) -> str | None:
    """Why a log holds no usable kernels, in the profiler's own words."""
    messages = [found[1] for found in islice(log.matches(file, _MESSAGE), _MOST_MESSAGES)]
    known = []
    for pattern, remedy in _REMEDIES.items():
        if message := next(filter(re.compile(pattern).search, messages), None):
            known.append((message, remedy))
    if known:
        quotes = listing(dict.fromkeys(_quoted(message) for message, _ in known[:3]))
        return f"the profile failed: the profiler says {quotes}; {known[0][1]}"
    if error := first_error(file):
        return f"the profile failed: the profiler says {error}; mend that and profile again"
    if report := log.search(file, _REPORT):
        return f"only the profiler's log; give the report that it names, {clip(report[1], 200)}"
    return None


def first_error(file: File) -> str | None:
    found = log.search(file, _ERROR)
    return _quoted(found[1]) if found else None


def notes(file: File) -> tuple[Note, ...]:
    """For a log that has kernels in spite of what went wrong."""
    found = log.search(file, _ERROR) or log.search(file, _LOST_RECORDS)
    if not found:
        return ()
    return (Note(f"The profiler says {_quoted(found[1])}, so launches may be missing."),)


def no_kernels(file: File) -> InputError:
    otherwise = "holds no kernels; the program launched none, or every launch failed"
    return InputError(f"{file.path}: {cause(file) or otherwise}")


def several_profiles(file: File, lines: Sequence[int]) -> InputError:
    return InputError(
        f"{file.path}: holds several profiles (lines {listing(lines)}); save each in a file of "
        "its own, named rank0, rank1 and so on if they are of one job"
    )


def _quoted(message: str) -> str:
    """Its first sentence."""
    sentence = message.split(". ")[0].strip(" .")
    return f'"{clip(sentence, 140)}"'
