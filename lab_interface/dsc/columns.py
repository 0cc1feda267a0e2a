"""Works out from a block's headings which columns hold temperature, heat flow, time and segment."""

import re
from dataclasses import dataclass

from lab_interface.reading.blocks import Block, split

_TEMPERATURE = re.compile(
    r"temp|温度|^t[srp]?(?![a-z])(?!\s*zero)|^(?:sample|furnace)$|^\W*(?:°\s*[cf]|k)\W*$"
)
_NOT_SAMPLE = re.compile(r"program|furnace|ref|^t[rp]\b|heater|flange|zero|junction|set|block|modulated")
_DIFFERENCE = re.compile(r"delta|diff|δ|deriv")
_TIME = re.compile(r"time|zeit|temps\b|tiempo|时间|^t(?![a-z])")
_CAPACITY = re.compile(
    r"(?<![a-z])c_?p(?![a-z])|heat[\s_]*capacity|specific[\s_]*heat|w.{1,2}rmekap|比热"
    r"|j ?/ ?\(?(?:k?g|mol)\W{0,3}[kc]\b"
)
_FLOW = re.compile(
    r"heat[\s_.-]*fl|(?<![a-z])(?:dsc|dta|hf|q|flow|signal|power|endo|exo)(?![a-z])"
    rf"|w.{{1,2}}rme(?:strom|fluss)|热流|x-value|temp\w* diff|{_CAPACITY.pattern}"
)
_NOT_FLOW = re.compile(
    r"gas|purge|baseline|calibration|uncorrected|deriv|ddsc|phase|sensit|ml/|/min|rev\w* |amplitude"
)
_FLOW_UNIT = re.compile(
    r"(?<![A-Za-z/])(?:[mµμu]?W|[µμum]V|m?J/s|mcal/s(?:ec)?)(?:\s*/\s*[mk]?g|\s*m?g\^?-1)?(?![A-Za-z/])"
)
_SEGMENT = re.compile(r"^(?:segment|seg|step|cycle)(?![a-z])")
# The degree sign reaches us in many wrong code pages, so any character but a letter may stand for it.
_UNITS = {
    "C": re.compile(r"(?<![a-z])(?:deg(?:rees?)?|o)?c(?:elsius)?(?![^\W_])|℃"),
    "K": re.compile(r"(?<![a-z])k(?:elvin)?(?![^\W_])"),
    "F": re.compile(r"(?:[(\[/°º_]|deg ?)f(?![^\W_])|fahrenheit"),
}
_MINUTES = {
    r"hh:mm|s|secs?|seconds?": 1 / 60,
    r"min|mins|minutes?": 1.0,
    r"h|hr|hours?": 60.0,
    "ms": 1 / 60_000,
}
# In a heading parted by single spaces, these words belong with the word before or after them.
_JOINED = re.compile(
    r"(?i:(?:(?:sample|furnace|program|reference|normali[sz]ed) (?=temp|heat))?(?:heat fl\w+|\S+))"
    r"(?: (?:[(\[][^)\]]{0,40}[)\]]|(?:/|in) \S+|/\S+|(?i:(?:endo|exo) (?:up|down))))*"
)


@dataclass(frozen=True)
class Layout:
    """Where a block keeps each quantity. A comparison has several (temperature, heat flow) curves."""

    curves: tuple[tuple[int, int], ...]
    headings: tuple[str, ...] = ()
    time: int | None = None
    segment: int | None = None

    def heading(self, index: int | None) -> str:
        return self.headings[index] if index is not None and index < len(self.headings) else ""

    @property
    def temperature_unit(self) -> str | None:
        heading = self.heading(self.curves[0][0]).lower()
        return _temperature_unit(heading)

    @property
    def is_heat_capacity(self) -> bool:
        return bool(_CAPACITY.search(self.heading(self.curves[0][1]).lower()))

    @property
    def signal_unit(self) -> str:
        unit = _FLOW_UNIT.search(self.heading(self.curves[0][1]))
        return unit[0] if unit else ""

    @property
    def minutes_per_time_unit(self) -> float | None:
        return _minutes(self.heading(self.time).lower())


def _temperature_unit(heading: str) -> str | None:
    return next((unit for unit, pattern in _UNITS.items() if pattern.search(heading)), None)


def _minutes(heading: str) -> float | None:
    return next(
        (n for unit, n in _MINUTES.items() if re.search(rf"(?<![a-z])(?:{unit})(?![a-z])", heading)), None
    )


def _spaced_headings(lines: list[str], width: int) -> list[str]:
    """Headings over columns parted by spaces. A short line of units is matched to them by position."""
    for pattern in (_JOINED, re.compile(r"\S+(?: \S+)*"), re.compile(r"\S+")):
        names = list(pattern.finditer(lines[0]))
        if len(names) == width:
            break
    else:
        return []
    headings = [name[0] for name in names]
    for line in lines[1:]:
        units = list(re.finditer(r"\S+", line))[:width]
        for index, unit in enumerate(units):
            gaps = [min(abs(name.start() - unit.start()), abs(name.end() - unit.end())) for name in names]
            headings[index if len(units) == width else gaps.index(min(gaps))] += f" {unit[0]}"
    return headings


def _headings(lines: list[str], block: Block) -> list[str]:
    lines = [re.sub(r"^[#%!]+ ?", "", line) for line in lines]
    rows = [split(line, block.separator) for line in lines]
    if block.separator == " " or len(rows[0]) == 1:
        return _spaced_headings(lines, block.width)
    return [" ".join(row[i] for row in rows if i < len(row)).strip() for i in range(len(rows[0]))]


def _layout(headings: list[str]) -> Layout | None:
    lower = [heading.lower()[:200] for heading in headings]
    flows = [
        i
        for i, text in enumerate(lower)
        if (_FLOW.search(text) or _FLOW_UNIT.search(headings[i][:200])) and not _NOT_FLOW.search(text)
    ]
    others = [(i, text) for i, text in enumerate(lower) if i not in flows]
    # A lone t is time where it has a unit of time, or is in lower case with no unit of temperature.
    times = [
        i
        for i, text in others
        if _TIME.search(text)
        and not _temperature_unit(text)
        and (_minutes(text) or not re.match(r"T\b", headings[i]))
    ]
    temperatures = [
        i
        for i, text in others
        if _TEMPERATURE.search(text) and i not in times and not _DIFFERENCE.search(text)
    ]
    temperatures = [i for i in temperatures if not _NOT_SAMPLE.search(lower[i])] or temperatures
    if not flows and len(headings) == 2 and len(temperatures) == 1 and not times:
        flows = [
            i for i, text in others if i not in temperatures and not re.search(r"mass|weight|tg|%|mg", text)
        ]
    if not temperatures or not flows:
        return None
    best = min(
        flows,
        key=lambda i: (
            bool(_CAPACITY.search(lower[i])),
            "unsubtracted" in lower[i],
            not re.search(r"heat.?fl|dsc", lower[i]),
        ),
    )
    flows = [i for i in flows if lower[i] == lower[best]]
    twins = [i for i in temperatures if lower[i] == lower[temperatures[0]]]
    return Layout(
        curves=tuple(zip(twins if len(twins) == len(flows) else twins[:1] * len(flows), flows, strict=True)),
        headings=tuple(headings),
        time=times[0] if times and len(flows) == 1 else None,
        segment=next((i for i, text in others if _SEGMENT.search(text) and i not in times), None),
    )


def heading_choices(block: Block) -> list[list[str]]:
    """Each way to read the lines above a block as its headings, the likeliest first."""
    signals = [match[1] for line in block.above if (match := re.match(r"Sig\d+\W+(.*)", line))]
    if signals:  # TA Universal Analysis lists its columns down the page.
        return [[signal.strip(' \t,;"') for signal in signals]]
    above = block.above[-4:]
    spans = [(-1, None), (-2, None), (-3, None), (-2, -1), (-3, -2), (-4, -3)]
    return [_headings(above[start:stop], block) for start, stop in spans if len(above) >= -start]


def find_layout(block: Block) -> Layout | None:
    """The layout that a block's headings state, or None where they name no temperature and heat flow."""
    layouts = [layout for headings in heading_choices(block) if (layout := _layout(headings))]
    # A line of units alone can name the columns, but the names above it say more.
    return max(
        layouts,
        key=lambda layout: (
            layout.temperature_unit is not None,
            bool(re.search(r"temp|^t", layout.heading(layout.curves[0][0]), re.IGNORECASE)),
            layout.time is not None,
        ),
        default=None,
    )
