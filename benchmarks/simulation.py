"""The widest rod after 30 and 60 experiments in the simulated lab, beside the released commit and chance."""

import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from agent.studies.simulated_lab import SHAPES, SHELVES, SimulatedLab
from agent.studies.simulation import Simulation, odds_by_fifth, scored, simulate
from benchmarks import released
from benchmarks.store import Store, Tables
from glasschem.composition import Composition
from glasschem.systems import ALLOY
from lab_interface.plots.style import AMBER, GREY, TEAL

DRAWS = range(4)
# No choice was made on these shelves.
NEW_SHELVES = ("Ni,Nb,Zr,Ti,Co", "Co,Fe,B,Si,Nb", "Nd,Al,Fe,Co,Ni", "Hf,Cu,Ni,Al,Ti")
PLOT = Path(__file__).parent.parent / "docs" / "images" / "simulation.png"
_STAGES = (30, 60)
Method = Callable[[SimulatedLab, int], pd.DataFrame]


def labs(data: Path, shelves: tuple[str, ...]) -> list[SimulatedLab]:
    """From every report in the source table, so that each glass stands at its largest Dmax."""
    reports = pd.read_csv(data / "alloys/forrest-greer.csv").query("GFA == 'BMG'")
    formulas = [
        ALLOY.format(Composition.from_amounts(ALLOY.read_amounts(text))) for text in reports["composition"]
    ]
    glasses = pd.DataFrame({"formula": formulas, "dmax_mm": reports["Dmax"]})
    return [SimulatedLab.of(shelf.split(","), shape, glasses) for shelf in shelves for shape in SHAPES]


def ours(lab: SimulatedLab, draw: int, at_random: bool = False) -> pd.DataFrame:
    return simulate(Simulation(lab, ALLOY.literature(0), lab.settings(draw), at_random))


def theirs(release: released.Release, lab: SimulatedLab, draw: int) -> pd.DataFrame:
    luck, reports = lab.luck(draw), []
    with tempfile.TemporaryDirectory() as name:
        release(
            released.start,
            Path(name),
            list(lab.shelf),
            lab.hide(ALLOY.literature(0)),
            lab.settings_text(draw),
        )
        for _ in range(10):
            reports.append(lab.report(release(released.ask, Path(name), "propose"), luck))
            release(released.ask, Path(name), "import_table", reports[-1])
    made = pd.concat(reports)
    tests = made[["formula"]].assign(mould_mm=made["diameter_mm"], passed=made["structure"] == "amorphous")
    return scored(tests, lab).assign(draw=draw)


def measured(
    store: Store, name: str, method: Method, among: list[SimulatedLab], draws: range
) -> pd.DataFrame:
    """Every experiment of every campaign, with the `share` of the record that the widest rod has."""

    def run(lab: SimulatedLab, draw: int) -> dict[str, list]:
        return method(lab, draw).to_dict("list")

    runs = (
        store.kept(f"simulation-{name}-{lab.name}-{lab.shape}-{draw}", run, lab, draw)
        for lab, draw in product(among, draws)
    )
    tests = pd.concat(map(pd.DataFrame, runs), ignore_index=True)
    return tests.assign(share=tests["widest_mm"] / tests["record_mm"])


def cells(tests: pd.DataFrame) -> list[str]:
    """The mean share at each stage and truth, with its standard error over draws; then the best true Dmax."""
    by_draw = tests.groupby(["shape", "made", "draw"])["share"].mean()
    last = tests[tests["made"] == _STAGES[-1]]
    truest = (last["truest_mm"] / last["record_mm"]).groupby(last["shape"]).mean()
    shares = (by_draw[shape, made] for shape, made in product(SHAPES, _STAGES))
    return [
        *(f"{each.mean():.2f} ± {each.sem():.2f}" for each in shares),
        ", ".join(map("{:.2f}".format, truest)),
    ]


HEADERS = ["Cones, after 30", "after 60", "Hills, after 30", "after 60", "Best true Dmax made"]


def _draw(runs: dict[str, pd.DataFrame]) -> None:
    figure = Figure((9, 3.3), layout="constrained")
    for axes, shape in zip(figure.subplots(1, 2, sharey=True), SHAPES, strict=True):
        for colour, (label, tests) in zip((TEAL, AMBER, GREY), runs.items(), strict=True):
            share = tests[tests["shape"] == shape].groupby("made")["share"].mean()
            axes.plot(share.index, share, color=colour, linewidth=2, label=label.strip("*"))
        axes.set(title=f"Simulated lab: {shape}", xlabel="Experiments", xlim=(0, _STAGES[-1]), ylim=(0, 1.05))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Widest rod, as a share of the record")
    figure.axes[0].legend(frameon=False, loc="upper left")
    figure.savefig(PLOT, dpi=100)


def tables(store: Store) -> Tables:
    usual, new, release = (
        labs(store.data, SHELVES),
        labs(store.data, NEW_SHELVES),
        released.Release(store.folder),
    )
    methods: dict[str, tuple[str, Method, range]] = {
        "**glassloop**": ("ours", ours, DRAWS),
        released.NAME: ("released", partial(theirs, release), DRAWS),
        "Random alloys, with glassloop's moulds": ("random", partial(ours, at_random=True), DRAWS),
    }
    runs = {
        label: measured(store, name, method, usual, draws) for label, (name, method, draws) in methods.items()
    }
    others = {
        label: measured(store, name, method, new, draws if name == "ours" else draws[:2])
        for label, (name, method, draws) in methods.items()
    }
    _draw(runs)
    tests = runs["**glassloop**"]
    return {
        "simulation": [
            ["", *HEADERS],
            *([label, *cells(each)] for label, each in runs.items()),
            ["Target", "0.45", "0.70", "0.65", "0.90", ""],
        ],
        "simulation-shelves": [
            ["glassloop on", *HEADERS],
            *([str(shelf), *cells(each)] for shelf, each in tests.groupby("shelf", sort=False)),
        ],
        "simulation-new": [["", *HEADERS], *([label, *cells(each)] for label, each in others.items())],
        "odds": [
            ["Fifth of the tests", "Tests", "Expected to pass", "Passed"],
            *(
                [str(row.Index + 1), str(row.tests), f"{row.expected:.2f}", f"{row.passed:.2f}"]
                for row in odds_by_fifth(tests).itertuples()
            ),
        ],
    }
