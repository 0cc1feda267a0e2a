"""Why a campaign's models predict what they do for one composition."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.schema.items import Property
from surrogates.explain.attribution import partial_dependence, shap_values, with_amounts
from surrogates.explain.crystals import competing_crystals
from surrogates.explain.neighbours import nearest_known
from surrogates.model import Surrogate

# The model is asked once for each peer and each subset of the components, so those are kept few.
_PEERS, _SUMMARISED, _SUMMARISED_COMPONENTS = 16, 48, 6
# Each amount is varied this far either way, in percent, in this many steps.
_REACH, _STEPS = 15, 6


@dataclass(frozen=True, eq=False)
class Explanation:
    """The prediction of the property `name` for one composition. Each part is worked out when first read."""

    surrogate: Surrogate
    composition: Composition
    name: str
    moulds_mm: Sequence[float] = ()

    @cached_property
    def prediction(self) -> dict[str, Any]:
        names = list(dict.fromkeys(["p_glass", *self.surrogate.system.schema.reported, self.name]))
        row = self.surrogate.predict([self.composition], names).to_dict("records")[0]
        return row | (
            {"chances": self.surrogate.curves(self.blend, self.moulds_mm)[0]} if self.moulds_mm else {}
        )

    @cached_property
    def crystals(self) -> pd.DataFrame:
        """The `competing_crystals` of an alloy."""
        return competing_crystals(self.blend) if self.surrogate.system.name == "alloy" else pd.DataFrame()

    @property
    def item(self) -> Property:
        return self.surrogate.system.schema[self.name]

    @property
    def outputs(self) -> list[str]:
        """What is explained. A diameter means little without the chance of being bulk at all."""
        return [self.name, "p_bulk"] if self.name == "dmax_mm" else [self.name]

    @cached_property
    def blend(self) -> Blends:
        return Blends.of([self.composition])

    @cached_property
    def distances(self) -> np.ndarray:
        """To each row of `Surrogate.known`."""
        return self.blend.distances(self.surrogate.known_blends)[0].round(3)

    @cached_property
    def nearest(self) -> pd.DataFrame:
        return nearest_known(self.surrogate.known, self.distances, self.surrogate.system.properties)

    @cached_property
    def measured(self) -> list[str]:
        """The properties that any of the `nearest` has."""
        return [name for name in self.surrogate.system.properties if self.nearest[name].notna().any()]

    @cached_property
    def peers(self) -> tuple[str, Blends]:
        """The known glasses to compare with, in a random order, and what they have in common."""
        components = self.composition.components
        table, known = self.surrogate.known, self.surrogate.known_blends
        main = known.share_of(components[:1])
        having = (table["glass"] == 1).to_numpy() & (main > 0) & (known.largest < 1)
        kinds = {
            f"glasses within {'-'.join(components)}": np.isclose(known.share_of(components), 1),
            f"{components[0]}-based glasses": main == known.largest,
            f"glasses with {components[0]}": True,
        }
        for kind in kinds:
            rows = np.flatnonzero(having & kinds[kind])
            if len(rows := rows[~table["formula"].iloc[rows].duplicated()]) >= _PEERS:
                break
        return kind, known[np.random.default_rng(0).permutation(rows)[:_SUMMARISED]]

    @cached_property
    def shap(self) -> tuple[pd.DataFrame, dict[str, float]]:
        """Each component's `amount`, its range in the peers, and its effect on each output; and the start.

        The start is the peers' mean prediction. Effects add to it, but those on Dmax are factors.
        """
        columns = ["component", "amount", "peers_least", "peers_most", *self.outputs]
        if not len(self._sample):
            return pd.DataFrame(columns=columns), {}
        values, start = shap_values(self._model, self.blend, self._sample, self._players)
        amounts = self._amounts(self._sample, self._players)
        table = self._effects(self.blend, values, self._players).assign(
            peers_least=amounts.min(0), peers_most=amounts.max(0)
        )
        present = table["amount"] + table["peers_most"] > 0
        return table.loc[present, columns], self._unscaled(start[None]).iloc[0].to_dict()

    @cached_property
    def shap_summary(self) -> pd.DataFrame:
        """The `amount` and effect of each main component in many of the peers, with their `formula`."""
        glasses, players = self.peers[1], self._players[:_SUMMARISED_COMPONENTS]
        table = self._effects(glasses, shap_values(self._rough, glasses, self._sample, players)[0], players)
        formulas = [self.surrogate.system.format(each) for each in glasses.compositions()]
        return table.assign(formula=np.repeat(formulas, len(players) + 1))

    @cached_property
    def dependence(self) -> dict[str, pd.DataFrame]:
        """For each component, predictions as its `amount` varies; and the peers' mean, as `peers_NAME`."""
        if len(self._players) < 2:
            return {}
        steps = np.linspace(-_REACH, _REACH, 2 * _STEPS + 1)
        pairs = [
            (component, amount / 100)
            for component, own in self.composition.as_dict().items()
            for amount in np.unique((own + steps).clip(0, 100))
        ]
        components, fractions = [pair[0] for pair in pairs], np.array([pair[1] for pair in pairs])
        varied = with_amounts(self.blend, components, fractions)
        curves, amounts = self.surrogate.estimate(varied, self.outputs), self._amounts(varied, self._players)
        curves.insert(0, "amount", amounts[range(len(pairs)), list(map(self._players.index, components))])
        if len(self._sample):
            means = partial_dependence(self._rough, self._sample, components, fractions)
            curves = curves.join(self._unscaled(means).add_prefix("peers_"))
        return {name: curves[np.array(components) == name].reset_index(drop=True) for name in self._players}

    def summary(self) -> dict[str, Any]:
        """The figures behind the plots, for other programs."""
        effects, start = self.shap
        return {
            "property": self.name,
            "prediction": self.prediction,
            "shap": {"peers": self.peers[0], "start": start, "effects": effects},
            "dependence": self.dependence,
            "nearest": self.nearest,
            "crystals": self.crystals,
        }

    @property
    def _players(self) -> tuple[str, ...]:
        return self.composition.components

    @property
    def _sample(self) -> Blends:
        return self.peers[1][:_PEERS]

    def _rough(self, blends: Blends) -> np.ndarray:
        """For trends over many glasses, in which the corrections by their nearest neighbours average out."""
        return self._model(blends, self.surrogate.rough())

    def _model(self, blends: Blends, surrogate: Surrogate | None = None) -> np.ndarray:
        table = (surrogate or self.surrogate).estimate(blends, self.outputs)[self.outputs]
        return table.assign(**np.log(table.filter(["dmax_mm"]))).to_numpy()

    def _unscaled(self, values: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(values, columns=self.outputs)
        return table.assign(**np.exp(table.filter(["dmax_mm"])))

    def _effects(self, blends: Blends, values: np.ndarray, players: tuple[str, ...]) -> pd.DataFrame:
        return self._unscaled(values.reshape(-1, len(self.outputs))).assign(
            component=[*players, "Others"] * len(blends), amount=self._amounts(blends, players).ravel()
        )

    def _amounts(self, blends: Blends, players: tuple[str, ...]) -> np.ndarray:
        """Of each player, and of the rest, in the shown unit."""
        weights = self.surrogate.system.shown_weights(blends.components)
        own = Blends(blends.components, blends.percents(weights)).over(players)
        return np.column_stack([own, 100 - own.sum(1)]).round(6).clip(0)


def explain(
    surrogate: Surrogate, composition: Composition, name: str | None = None, moulds_mm: Sequence[float] = ()
) -> Explanation:
    """Explain the predicted property `name`: by default, Dmax for an alloy and Tg for an oxide glass."""
    return Explanation(
        surrogate, composition, surrogate.predictable(name or surrogate.system.goals[0]).column, moulds_mm
    )
