"""What `ncu` prints: a line for each launch, and under it tables of label, unit and value."""

import re

from profcompare.model.note import Note
from profcompare.model.run import Run
from profcompare.readers.file import File
from profcompare.readers.nvidia import failures, ncu_details, ncu_metrics
from profcompare.readers.nvidia.ncu_advice import Advice
from profcompare.readers.reader import Offers, Options, Preference, Reader
from profcompare.readers.text import log, numerals
from profcompare.readers.text.printed import Rule, split
from profcompare.readers.text.table import ListedTable, Row, Table, cut_off_note

LAUNCH = re.compile(r", Context \d+,[^\n]{,60}Stream \d")
SUMMED_LAUNCHES = re.compile(r", (?:Invocations ([\d,.]+)|([\d,.]+) invocations)")

_ANCHOR = re.compile(r"Section: [^\n]{,200}\n+[^\n]{,200}-----|Metric Name +Metric Unit")
_AFTER_NAME = re.compile(
    r" \(\d+, \d+, \d+\)x\(|, \d{4}-\S{2,9}-\d\d \d|, [\d,.]+ invocations"
    r"|, (Block Size|Device|Context|Invocations) \d"
)
_SHAPE = re.compile(r"(?P<grid>\([\d, ]+\))x(?P<block>\([\d, ]+\))")
_OLD_SHAPE = re.compile(r"Block Size (?P<block>\d+), Grid Size (?P<grid>\d+)")
_DEVICE = re.compile(r"Device (\d+)(?:, CC ([\d.]+))?")
_PROCESS = re.compile(r"\[\d+\] [^@]*@\S+")
_ADVICE = re.compile(r" *(?P<kind>INF|OPT|WRN)   (Est\. [\w ]*Speedup: \S+)?")
_VALUE_COLUMNS = ["Metric Value"]
_SUMMARY_COLUMNS = ["Minimum", "Maximum", "Average"]


def read(file: File, options: Options) -> Run:
    parser = _parsed(file, is_summary=False)
    page = ncu_details.Page(parser.table())
    page.advice = parser.advice()
    run = ncu_details.checked_run(page.report("metricvalue"), page.table, "text", options)
    return ncu_details.as_printed(run)


def summary_table(file: File) -> Table:
    return _parsed(file, is_summary=True).table()


def _parsed(file: File, is_summary: bool) -> "_Parser":
    parser = _Parser(file, is_summary)
    for line in log.lines(file, _ANCHOR):
        if line.text:
            parser.add(line)
    return parser


class _Parser:
    """Goes through the log, and keeps track of the launch, section and table that it is in."""

    def __init__(self, file: File, is_summary: bool) -> None:
        self.file, self.is_summary = file, is_summary
        self.value_columns = _SUMMARY_COLUMNS if is_summary else _VALUE_COLUMNS
        self.rows: list[Row] = []
        self.notes: list[Note] = []
        self.launches = self.processes = 0
        self.launch: list[str] = []  # its cells
        self.device = ["", ""]  # and its compute capability
        self.section = self.item = self.previous = ""
        self.rule: Rule | None = None
        self.paragraphs: list[tuple[int, list[str]]] = []  # of advice, each with its launch
        self.indent = ""  # of the lines that continue the last one

    def advice(self) -> list[Advice]:
        """Text does not name the rules."""
        return [
            Advice(launch, "", "", " ".join(lines).strip()) for launch, lines in self.paragraphs
        ]

    def table(self) -> Table:
        """The details page that ncu would have written as CSV."""
        if self.processes > 1:
            text = (
                f"The log has {self.processes} processes, whose launches are added up. If they are "
                "separate runs, save each in a file of its own."
            )
            self.notes.append(Note(text))
        launch = [*ncu_details.LAUNCH_COLUMNS, "Invocations"]
        header = launch + ncu_details.METRIC_COLUMNS + self.value_columns
        return ListedTable(self.file, header, self.rows, self.notes)

    def add(self, line: log.Line) -> None:
        text = line.text.strip()
        if self._takes_as_advice(line.text):
            return
        if rule := Rule.of(line.text):
            self._begin_table(rule)
        elif LAUNCH.search(text) or SUMMED_LAUNCHES.search(text):
            self._begin_launch(line.number, text)
        elif text.startswith("Section: "):
            self.section, self.item, self.rule = text.removeprefix("Section: "), "", None
        elif text.startswith("Table Name : "):
            self.item, self.rule = text.removeprefix("Table Name : "), None
        elif device := _DEVICE.fullmatch(text):  # above the kernels of a summary per GPU
            self.device = list(device.groups(""))
        elif _PROCESS.fullmatch(text):
            self.processes += 1
        elif self.rule and self.launch:
            self._add_metric(line, self.rule)
        self.previous = text

    def _takes_as_advice(self, text: str) -> bool:
        if self.indent and text.startswith(self.indent):
            self.paragraphs[-1][1].append(text.strip())
        elif self.launch and (opening := _ADVICE.match(text)):
            self.paragraphs.append((self.launches - 1, [text[opening.end() :]]))
            self.indent = " " * opening.end("kind")
        else:
            self.indent = ""
        return bool(self.indent)

    def _begin_table(self, rule: Rule) -> None:
        """Older versions print no header. Newer ones have tables of other kinds, too."""
        fits = len(rule.spans) == 2 + len(self.value_columns)
        is_other = "Metric Name" in self.previous and "Metric Unit" not in self.previous
        self.rule = rule if fits and not is_other else None

    def _begin_launch(self, number: int, text: str) -> None:
        summed, after_name = SUMMED_LAUNCHES.search(text), _AFTER_NAME.search(text)
        assert after_name
        if bool(summed) != self.is_summary:
            raise failures.several_profiles(
                self.file, [self.rows[0].line if self.rows else 1, number]
            )
        name, rest = text[: after_name.start()], text[after_name.start() :]
        shape = _SHAPE.search(rest) or _OLD_SHAPE.search(rest)
        sizes = [shape["grid"], shape["block"]] if shape else ["", ""]
        device = list(found.groups("")) if (found := _DEVICE.search(rest)) else self.device
        calls = re.sub(r"\D", "", summed[0]) if summed else "1"
        self.launch = [str(self.launches), name, *sizes, *device, calls]
        self.launches += 1
        self.section, self.item, self.rule = "", "", None
        # A launch counts even if no metric follows.
        self._add_row(number, [""] * (2 + len(self.value_columns)))

    def _add_metric(self, line: log.Line, rule: Rule) -> None:
        cells = rule.cut(line.text) or _by_spaces(line.text, len(rule.spans))
        if cells is None or not cells[0]:
            return
        label, unit, *values = cells
        if not unit and not any(values):
            self._continue_label(label, rule)
            return
        values = list(map(ncu_details.printed_value, values))
        if _is_metric(unit, values[-1]) or label == ncu_metrics.MODEL:
            self._add_row(line.number, [label, unit, *values])
            if not line.is_whole:
                self.notes.append(cut_off_note(self.file))

    def _continue_label(self, rest: str, rule: Rule) -> None:
        """Older versions wrap a long name onto the next line."""
        cells, at = self.rows[-1].cells, -2 - len(self.value_columns)
        start, end = rule.spans[0]
        if (
            len(cells[at]) == end - start
            and self.previous.startswith(cells[at])
            and "__" in cells[at]
        ):
            cells[at] += rest

    def _add_row(self, number: int, cells: list[str]) -> None:
        self.rows.append(Row(number, [*self.launch, self.section, self.item, *cells]))


def _is_metric(unit: str, value: str) -> bool:
    """Advice, and the rows of other tables, can happen to keep to the columns."""
    return " " not in unit and not unit[:1].isdigit() and numerals.is_number(value)


def _by_spaces(text: str, width: int) -> list[str] | None:
    """For a row that has lost its place under the dashes, as by pasting. The unit can be blank."""
    cells = split(text)
    if len(cells) == width - 1:
        return [cells[0], "", *cells[1:]]
    return cells if len(cells) == width else None


READER = Reader(
    name="Nsight Compute, text",
    offers=Offers.LAUNCHES | Offers.COUNTERS,
    recognises=lambda file: bool(log.search(file, LAUNCH)),
    read=read,
    preference=Preference.LOG,
)
