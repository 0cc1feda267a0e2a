"""The widest rod after 30 and 60 experiments in the simulated lab, with rods and with a wedge."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from agent.studies.simulated_lab import SHAPES, SHELVES, SimulatedLab
from agent.studies.simulation import Simulation, odds_by_fifth, scored, simulate
from benchmarks import baybe_peer
from benchmarks.store import Store, Tables
from glasschem.composition import Composition
from glasschem.literature import bundled
from glasschem.systems import ALLOY
from lab_interface.plots.style import GREY, TEAL

DRAWS, BAYBE_DRAWS = range(4), range(2)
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
    return simulate(Simulation(lab, bundled.literature(ALLOY, 0), lab.settings(draw), at_random))


def with_wedge(lab: SimulatedLab, draw: int) -> pd.DataFrame:
    """The first half of a campaign of 60."""
    return simulate(
        Simulation(lab, bundled.literature(ALLOY, 0), lab.settings(draw, True), experiments=_STAGES[0])
    )


def baybe(lab: SimulatedLab, draw: int) -> pd.DataFrame:
    return scored(baybe_peer.simulated(lab, draw), lab).assign(draw=draw)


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


def _truest(tests: pd.DataFrame, made: int) -> list[str]:
    """The best true Dmax made, as a share of the record: on the usual shelves, the others, and all nine."""
    rows = tests[tests["made"] == made].assign(share=lambda rows: rows["truest_mm"] / rows["record_mm"])
    is_new = rows["shelf"].str.replace("-", ",").isin(NEW_SHELVES)
    means = (part.groupby("shape")["share"].mean() for part in (rows[~is_new], rows[is_new], rows))
    return [" / ".join(map("{:.2f}".format, each)) for each in means]


def _draw(runs: dict[str, pd.DataFrame]) -> None:
    figure = Figure((9, 3.3), layout="constrained")
    for axes, shape in zip(figure.subplots(1, 2, sharey=True), SHAPES, strict=True):
        for colour, (label, tests) in zip((TEAL, GREY), runs.items(), strict=True):
            share = tests[tests["shape"] == shape].groupby("made")["share"].mean()
            axes.plot(share.index, share, color=colour, linewidth=2, label=label.strip("*"))
        axes.set(title=f"Simulated lab: {shape}", xlabel="Experiments", xlim=(0, _STAGES[-1]), ylim=(0, 1.05))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Widest rod, as a share of the record")
    figure.axes[0].legend(frameon=False, loc="upper left")
    figure.savefig(PLOT, dpi=100)


def tables(store: Store) -> Tables:
    usual, new = labs(store.data, SHELVES), labs(store.data, NEW_SHELVES)
    tuned, untuned = (measured(store, "ours", ours, each, DRAWS) for each in (usual, new))
    random = measured(store, "random", partial(ours, at_random=True), new, BAYBE_DRAWS)
    wedges = measured(store, "wedge", with_wedge, usual + new, DRAWS)
    peer, rods = measured(store, "baybe", baybe, usual + new, BAYBE_DRAWS), pd.concat([tuned, untuned])
    others = {"**glassloop**": untuned, "Random alloys, with glassloop's moulds": random}
    _draw(others)
    return {
        "simulation-new": [
            ["Four shelves not tuned on", *HEADERS],
            *([label, *cells(each)] for label, each in others.items()),
            ["Target", "0.50", "0.70", "0.72", "0.88", ""],
        ],
        "simulation": [["Five usual shelves", *HEADERS], ["**glassloop**", *cells(tuned)]],
        "simulation-shelves": [
            ["glassloop on", *HEADERS],
            *([str(shelf), *cells(each)] for shelf, each in rods.groupby("shelf", sort=False)),
        ],
        "wedge": [
            ["Best true Dmax made, cones / hills", "Usual shelves", "The others", "All nine"],
            ["**glassloop with a wedge, after 30**", *_truest(wedges, _STAGES[0])],
            ["glassloop with rods alone, after 30", *_truest(rods, _STAGES[0])],
            *([f"BayBE 0.15 with a wedge, after {made}", *_truest(peer, made)] for made in _STAGES),
            ["Target, after 30", "", "", "0.85 / 0.92"],
        ],
        "odds": [
            ["Fifth of the tests", "Tests", "Expected to pass", "Passed"],
            *(
                [str(row.Index + 1), str(row.tests), f"{row.expected:.2f}", f"{row.passed:.2f}"]
                for row in odds_by_fifth(rods).itertuples()
            ),
        ],
    }
