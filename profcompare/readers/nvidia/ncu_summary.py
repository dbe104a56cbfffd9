"""`ncu --print-summary`, as text or CSV: each metric's mean over the like launches of a kernel."""

from dataclasses import replace

from profcompare.model.note import Note
from profcompare.model.run import LAUNCH_FACTS, Run, counter_table, take
from profcompare.readers import totals
from profcompare.readers.file import File
from profcompare.readers.nvidia import ncu_csv, ncu_details, ncu_text
from profcompare.readers.nvidia.ncu_details import DURATION
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.readers.text import log
from profcompare.readers.text.delimited import DelimitedTable, find_table
from profcompare.support.errors import InputError

_MEANS = "A summary holds means per kernel, and no single dispatches. A total is calls times mean."


def _csv_table(file: File) -> DelimitedTable | None:
    table = find_table(file, "invocations", beside=["kernelname"])
    return table if table and table.find("metricname") is not None else None


def recognises(file: File) -> bool:
    return bool(_csv_table(file) or log.search(file, ncu_text.SUMMED_LAUNCHES))


def read(file: File, options: Options) -> Run:
    csv = _csv_table(file)
    table = ncu_csv.details_page(csv) if csv else ncu_text.summary_table(file)
    page = ncu_details.Page(table)
    means = page.report("average")
    means.stated.pop("dispatch", None)  # so that each is numbered by its row
    run = ncu_details.checked_run(means, table, "summary", options)
    groups, kept = run.dispatches, run.dispatches.dispatch.to_numpy(int)
    _check_whole(run, page)
    calls = totals.calls(table, page.launches, table.require("invocations"))[kept]
    columns = {
        "calls": calls,
        "total": calls * groups.duration.to_numpy(),
        "min": page.report("minimum", only=DURATION).metric(DURATION)[kept],
        "max": page.report("maximum", only=DURATION).metric(DURATION)[kept],
    }
    columns |= {name: groups[name].to_numpy() for name in ("gpu", *LAUNCH_FACTS)}
    columns |= {name: values.to_numpy() for name, values in run.counters.items()}
    summary = replace(
        take(run, kept[:0]),
        counters=counter_table(0, {}),
        statistics=totals.statistics(groups.kernel.array, columns),
        notes=(Note(_MEANS), *run.notes),
    )
    return ncu_details.as_printed(summary)


def _check_whole(run: Run, page: ncu_details.Page) -> None:
    """Rows that stray from their kernel's would count as a kernel, with calls of its own."""
    metrics = run.counters.notna().sum(axis=1)
    if 2 * metrics.min() < metrics.max():
        line = page.launches[int(run.dispatches.dispatch[metrics.idxmin()])].line
        raise InputError(
            f"{run.source}, line {line}: this kernel lacks most metrics, so the summary is cut off "
            "or was edited; print it again"
        )


READER = Reader(
    name="Nsight Compute summary, text or CSV",
    offers=Offers.COUNTERS,
    recognises=recognises,
    read=read,
    preference=Preference.LOG,
)
