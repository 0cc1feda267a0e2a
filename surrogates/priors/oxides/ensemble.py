"""Learning the properties of a large literature: networks over all of it, corrected by the nearest glasses.

A user's glass is a new publication, so the intervals are learnt from publications that were held out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch

from glasschem.blends import Blends
from glasschem.progress import Progress
from glasschem.schema.items import Property
from surrogates.features.points import Points, element_sets
from surrogates.priors.oxides.head import Head
from surrogates.priors.oxides.local import Local
from surrogates.priors.oxides.network import Inputs, Networks, Recipe, fit_networks
from surrogates.priors.oxides.output import Output, Spread, signs_of
from surrogates.shipped import Arrays, shipped_or

# Each network is kept from this share of the publications, and is judged on this many of their glasses.
_HELD_OUT, _JUDGED = 0.15, 500
# The networks' errors are kept as whole numbers of this share of a property's standard deviation.
_STEP = 2.0**-12


def publications_of(table: pd.DataFrame, blends: Blends) -> np.ndarray:
    """A number for each row's first `source`. With none, each set of oxides counts as one."""
    which, sources = pd.factorize(table.reindex(columns=["source"])["source"].astype("string"))
    firsts = pd.factorize(np.array([text.partition(";")[0] for text in sources], object))[0]
    numbers = np.append(firsts, -1)[which]
    if (unknown := which < 0).any():
        numbers[unknown] = numbers.max() + 1 + element_sets(blends[unknown])
    return numbers


def fit_outputs(
    blends: Blends,
    found: pd.DataFrame,
    items: Sequence[Property],
    publications: np.ndarray,
    recipe: Recipe,
    progress: Progress,
) -> list[Output]:
    """For each of these properties, from its column in the literature's `findings`."""
    values = np.column_stack([_values(found, item) for item in items])
    offsets, scales = np.nanmean(values, 0), np.nanstd(values, 0).clip(1e-3)
    targets, head = (values - offsets) / scales, Head.of(items, offsets, scales)
    learn = partial(_learn, blends, targets, publications, items, head, recipe, progress)
    arrays = shipped_or(learn, "oxides", found[["formula", *(item.column for item in items)]])

    layers = [
        (torch.from_numpy(arrays[f"weight_{depth}"]), torch.from_numpy(arrays[f"bias_{depth}"]))
        for depth in range(sum(name.startswith("weight_") for name in arrays))
    ]
    networks, outputs = Networks(Inputs(blends.present, *arrays["scaling"]), layers, head), []
    for at, item in enumerate(items):
        rows = np.flatnonzero(np.isfinite(targets[:, at]))
        fits = targets[rows, at] - _STEP * arrays[f"errors_{at}"]
        local = Local.of(blends[rows], targets[rows, at], fits, publications[rows])
        spread = Spread(*(arrays[f"spread_{name}"][at] for name in ("weights", "limits", "typical")))
        outputs.append(Output(item, networks, at, local, spread, offsets[at], scales[at]))
    return outputs


def amended_outputs(
    outputs: Sequence[Output],
    kept: Mapping[str, np.ndarray],
    blends: Blends,
    found: pd.DataFrame,
    publications: np.ndarray,
) -> list[Output]:
    """The same networks, corrected by the `kept` glasses of each column and by these new ones."""
    points, amended = Points(blends), []
    for output in outputs:
        item = output.item
        rows = np.flatnonzero(found[item.column].notna())
        values, fits = (
            (each[rows] - output.offset) / output.scale
            for each in (_values(found, item), output.networks_mean(points))
        )
        new = Local.of(blends[rows], values, fits, publications[rows])
        amended.append(replace(output, local=output.local.subset(kept[item.column]).join(new)))
    return amended


def _values(found: pd.DataFrame, item: Property) -> np.ndarray:
    values = found[item.column].to_numpy(float)
    return np.log(values) if item.scale == "log" else values


def _learn(
    blends: Blends,
    targets: np.ndarray,
    publications: np.ndarray,
    items: Sequence[Property],
    head: Head,
    recipe: Recipe,
    progress: Progress,
) -> Arrays:
    rng, learning = (
        np.random.default_rng(0),
        f"Learning {len(items)} properties from {len(blends):,} published glasses",
    )
    shown = (rng.random(publications.max() + 1)[publications] // _HELD_OUT) != np.arange(recipe.members)[
        :, None
    ]
    networks, fits = fit_networks(
        blends, targets, head, shown, recipe, lambda done: progress(f"{learning}: {done:.0%}")
    )
    arrays, spreads = {"scaling": np.array([networks.inputs.centre, networks.inputs.spread])}, []
    for depth, (weight, bias) in enumerate(networks.layers):
        arrays |= {f"weight_{depth}": weight.numpy(), f"bias_{depth}": bias.numpy()}
    for at, item in enumerate(items):
        progress(f"Checking {item.label} on publications held out")
        rows = np.flatnonzero(np.isfinite(targets[:, at]))
        target, fit = targets[rows, at], fits[:, rows, at]
        arrays[f"errors_{at}"] = np.rint((target - fit.mean(0)) / _STEP).astype(np.int32)
        local, judged = Local.of(blends[rows], target, fit.mean(0), publications[rows]), []
        for own_fit, seen in zip(fit, shown[:, rows], strict=True):
            if len(unseen := rng.permutation(np.flatnonzero(~seen))[:_JUDGED]):
                correction = (
                    replace(local, fits=own_fit).subset(seen).at(blends[rows[unseen]], own_fit[unseen])
                )
                errors = target[unseen] - own_fit[unseen] - correction.shift
                judged.append((signs_of(correction, own_fit[unseen]), errors, publications[rows[unseen]]))
        spreads.append(vars(Spread.fit(*map(np.concatenate, zip(*judged, strict=True)))))
    return arrays | {f"spread_{name}": np.array([each[name] for each in spreads]) for name in spreads[0]}
