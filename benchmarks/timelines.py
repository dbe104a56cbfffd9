"""Measures time and memory on large PyTorch traces, each as a ratio within this one run.

The traces are synthetic: one step, repeated. It is the sample's, which is made up, unless --corpus
gives a real one of Qwen on an H100.
"""

import gzip
import json
import os

import measure
from measure import profcompare, python

REAL_TRACE = "timelines/qwen/h100.json.gz"
MEGABYTES = 330

JSON_LOAD = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"
PEER = """
import sys
from hta.trace_analysis import TraceAnalysis
TraceAnalysis(trace_dir=sys.argv[1]).get_gpu_kernel_breakdown(visualize=False)
"""


def write_job(folder, source, megabytes, ranks):
    """Each rank has the events of `source`, again and again, until it is that large."""
    trace = json.loads(gzip.decompress(source.read_bytes()))
    events = [event for event in trace.pop("traceEvents") if event["ph"] != "M"]
    period = max(x["ts"] + x.get("dur", 0) for x in events) - min(x["ts"] for x in events) + 100
    folder.mkdir()
    for rank in range(ranks):
        opening = json.dumps({"distributedInfo": {"rank": rank}} | trace)[:-1]
        with (folder / f"rank{rank}.json").open("w", encoding="utf-8") as file:
            file.write(f'{opening}, "traceEvents": [\n')
            turn = 0
            while file.tell() < megabytes * 1e6:
                lines = (json.dumps(later(event, turn, period)) for event in events)
                file.write((",\n" if turn else "") + ",\n".join(lines))
                turn += 1
            file.write("\n]}\n")


def later(event, turn, period):
    """The event as it would be that many periods on, with ids of its own."""
    args = dict(event.get("args", {}))
    for name in {"correlation", "External id"}.intersection(args):
        args[name] += turn * 10**7
    moved = event | {"ts": event["ts"] + turn * period, "args": args}
    stem, _, number = event.get("name", "").partition("#")
    if stem == "ProfilerStep":
        moved["name"] = f"{stem}#{int(number) + 100 * turn}"
    return moved


def job(bench, megabytes=MEGABYTES, ranks=1):
    corpus = bench.given.corpus
    source = corpus / REAL_TRACE if corpus else measure.ROOT / "sample/traces/before.json.gz"
    name = f"torch-{'corpus' if corpus else 'made-up'}-{ranks}x{megabytes}"
    return bench.input(name, write_job, source=source, megabytes=megabytes, ranks=ranks)


def analyze(run, *flags):
    return profcompare("analyze", "-p", run, *flags)


def large(bench):
    trace = job(bench) / "rank0.json"
    for flags in ((), ("--by", "operator")):
        title = f"{' '.join(['analyze', *flags])} over json.load, {MEGABYTES} MB"
        bench.ratio(title, analyze(trace, *flags), python(JSON_LOAD, trace))


def scaling(bench):
    bench.ratio("10 x the bytes", analyze(job(bench, 10 * MEGABYTES)), analyze(job(bench)))


def ranks(bench):
    run = job(bench, ranks=4)
    title = f"default over --jobs 1, 4 ranks on {os.cpu_count()} cores"
    bench.ratio(title, analyze(run), analyze(run, "--jobs", 1))


def peer(bench):
    if not bench.given.peer:
        print("Peer: left out, for want of --peer")
        return
    theirs = [bench.given.peer, "-c", PEER, str(job(bench))]
    bench.ratio("over HolisticTraceAnalysis", analyze(job(bench)), theirs, trials=1)


def main():
    parser = measure.options(__doc__, [large, scaling, ranks, peer])
    parser.add_argument("--corpus", type=measure.absolute, help="the folder of real profiles")
    parser.add_argument("--peer", metavar="PYTHON", help="one that has HolisticTraceAnalysis")
    given = parser.parse_args()
    origin = f"that of the corpus's {REAL_TRACE}" if given.corpus else "made up"
    print(f"The traces are synthetic. The step that they repeat is {origin}.", flush=True)
    measure.run_cases(given)


if __name__ == "__main__":
    main()
