"""A sample of the main benchmarks, to see in minutes whether a change has done harm.

It has no peers and few draws. So compare it with its own output before the change, and not with the manual.
"""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from agent.studies.replay import Replayed, replay, summary
from benchmarks import maps, oxides, prediction, simulation, waits
from benchmarks import replay as replays
from benchmarks.store import Store
from surrogates.priors.fitting import AlloyDesign, OxideDesign


def rows(store: Store) -> Iterator[tuple[str, str]]:
    outside = store.kept("quick-outside", prediction.outside, AlloyDesign(), store)
    for name in ("dmax_mm", "tg_k"):
        yield (
            f"Outside alloys, {name}",
            "MAE {mae:.3g}, {covered:.0%} in their intervals".format(**outside[name]),
        )

    films = maps.films(store.data).items()
    briers = [store.kept(f"quick-maps-{shelf}", maps.brier, shelf, table, 0) for shelf, table in films]
    yield "Real maps, Brier score", f"{np.mean(briers):.4f}"

    draws = (replays.draw_of(family, 0) for family in replays.families())
    made = [
        store.kept(f"quick-replay-{one.family.name}", lambda each: asdict(replay(each)), one) for one in draws
    ]
    yield "Replay, alloys made", f"{summary([Replayed(**each) for each in made])['made'].iloc[-1]:.0f}"

    labs = simulation.labs(store.data, simulation.SHELVES[:2])
    tests = simulation.measured(store, "quick", simulation.ours, labs, range(1))
    yield "Simulated lab, share of the record", f"{tests['share'][tests['made'] == 60].mean():.2f}"

    judged = store.kept("quick-glassnet", oxides.beside_glassnet, store.data, OxideDesign())
    for name, errors in zip(("properties", "viscosity"), judged, strict=True):
        ratio = np.mean([ours / theirs for *_, theirs, ours in errors.values()])
        yield f"Oxide {name} with the small networks, share of GlassNet's error", f"{ratio:.2f}"

    yield from (
        (wait, f"{figure:.1f}")
        for wait, figure in store.kept("quick-waits", waits.measured, None, 60).items()
    )
