"""The built-in first guesses: alone, in folds of element sets, and then corrected by results."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import ndtri
from scipy.stats import spearmanr
from sklearn.model_selection import GroupKFold

from agent.settings.model import parse_settings
from benchmarks.properties import hardnesses
from benchmarks.store import Store, Tables
from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.evidence import as_evidence
from glasschem.literature import bundled
from glasschem.rules import RULES, Rule
from glasschem.systems import ALLOY
from surrogates.features.points import element_sets
from surrogates.model import models_of

_FEW, _DRAWS = (3, 12), 12


def measurements(data: Path) -> dict[str, pd.DataFrame]:
    """By rule: each alloy's `formula` and median `value`, in the rule's unit."""
    moduli = pd.read_csv(data / "alloys/moduli.csv").dropna()
    formulas = [ALLOY.format(Composition.from_amounts(ALLOY.read_amounts(text))) for text in moduli["Alloy"]]
    magnets = pd.read_csv(data / "alloys/fe-saturation.csv")
    amounts = magnets.drop(columns=["TA", "tA", "magnetic saturation (T)"]).to_dict("records")
    hard = hardnesses(data)
    columns = {
        "young_modulus": (formulas, 9 * moduli["K"] * moduli["G"] / (3 * moduli["K"] + moduli["G"])),
        "hardness": (hard["formula"], hard["hardness_hv"]),
        "saturation": ([*map(ALLOY.format, Blends.of_amounts(amounts).compositions())], magnets.iloc[:, -1]),
    }
    return {
        name: pd.DataFrame({"formula": list(formulas), "value": list(values)})
        .groupby("formula", as_index=False)
        .median()
        for name, (formulas, values) in columns.items()
    }


def _errors(rule: Rule, table: pd.DataFrame) -> np.ndarray:
    guessed, values = rule(ALLOY.blends(table["formula"])), table["value"].to_numpy()
    return np.log(guessed / values) if rule.logged else guessed - values


def fitted(rule: Rule, table: pd.DataFrame) -> Rule:
    """With the coefficients that fit these rows, and the `sd` whose interval holds 90% of them."""
    start = np.eye(len(rule.coefficients))[0]
    found = least_squares(lambda each: _errors(replace(rule, coefficients=each), table), start)
    return replace(rule, coefficients=tuple(found.x), sd=np.quantile(abs(found.fun), 0.9) / ndtri(0.95))


def _folds(table: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    groups = element_sets(ALLOY.blends(table["formula"]))
    splits = GroupKFold(5, shuffle=True, random_state=1).split(table, groups=groups)
    return [(table.iloc[known], table.iloc[unseen]) for known, unseen in splits]


def alone(name: str, table: pd.DataFrame) -> list[float]:
    """The mean error, the rank and the share in the intervals, with the rule fitted inside each fold."""
    parts = []
    for known, unseen in _folds(table):
        rule = fitted(RULES[name], known)
        held = abs(_errors(rule, unseen)) <= ndtri(0.95) * rule.sd
        parts.append(unseen.assign(guessed=rule(ALLOY.blends(unseen["formula"])), held=held))
    found = pd.concat(parts)
    error = abs(found["guessed"] / found["value"] - 1).mean()
    return [error, spearmanr(found["guessed"], found["value"])[0], found["held"].mean()]


def corrected(name: str, splits: list[tuple[pd.DataFrame, pd.DataFrame]], guess: str) -> list[float]:
    """The mean error and the share in the intervals, of a campaign that has the known rows as its results."""
    text = f'[space]\nelements = ["Zr", "Cu"]\n[properties.own]\nunit = "{RULES[name].unit}"\n'
    system = parse_settings(text + f'guess = "{guess}"' * bool(guess)).system
    item, parts = system.schema[system.schema.column_of("own")], []
    for known, unseen in splits:
        evidence = as_evidence(
            known.rename(columns={"value": item.column}).assign(sample=known.index), system.schema
        )
        models = models_of(system, bundled.literature(ALLOY)[:0], evidence)
        found = models.estimate(ALLOY.blends(unseen["formula"]), [item.column])
        parts.append(found[[item.column, *item.interval]].assign(value=unseen["value"].to_numpy()))
    median, low, high, value = pd.concat(parts).to_numpy().T
    return [abs(median / value - 1).mean(), ((low <= value) & (value <= high)).mean()]


def _first_few(table: pd.DataFrame, count: int) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """A few alloys of one of the three largest families, and 20 others of it."""
    leaders = table["formula"].map(lambda text: ALLOY.parse(text).components[0])
    families, rng = leaders.value_counts().index[:3], np.random.default_rng(count)
    drawn = (
        table[leaders == families[draw % len(families)]].sample(frac=1, random_state=rng)
        for draw in range(_DRAWS)
    )
    return [(rows[:count], rows[count:][:20]) for rows in drawn]


def tables(store: Store) -> Tables:
    first = [["Rule", "Alloys", "Mean error", "Rank", "In 90% interval", "Coefficients, on all rows"]]
    later = [
        ["Mean error (in 90% interval)", *(f"{count} results" for count in _FEW), "Folds of element sets"]
    ]
    for name, table in measurements(store.data).items():
        error, rank, held = store.kept(f"guess-{name}", alone, name, table)
        coefficients = ", ".join(f"{each:.3f}" for each in fitted(RULES[name], table).coefficients)
        first.append(
            [f"`{name}`", str(len(table)), f"{error:.1%}", f"{rank:.2f}", f"{held:.0%}", coefficients]
        )
        splits = [*(_first_few(table, count) for count in _FEW), _folds(table)]
        for label, guess in ((f"`{name}`", name), ("with no guess", "")):
            scores = (
                store.kept(f"guess-{name}-{guess}-{n}", corrected, name, each, guess)
                for n, each in enumerate(splits)
            )
            later.append([label, *(f"{error:.1%} ({held:.0%})" for error, held in scores)])
    return {"guesses": first, "guesses-corrected": later}
