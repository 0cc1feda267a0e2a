"""How much each component counts in a model's prediction: SHAP values, and partial dependence.

Both change the composition itself and ask the model again, so they hold for any model.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import comb

from glasschem.blends import Blends

# Gives a row of outputs for each composition.
Model = Callable[[Blends], np.ndarray]
_MOST_EXACT = 9


def shap_values(
    model: Model, explained: Blends, peers: Blends, players: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Interventional SHAP values (Lundberg and Lee, 2017), and the peers' mean output that they add to.

    The values are (explained, players + 1, outputs): all other components play last, as one. A player that
    is left out takes a peer's amount, and the mixture is scaled back to 100%. So that no mixture is empty,
    all the compositions must have a component in common.
    """
    components = explained.join(peers).present
    seat = [players.index(name) if name in players else len(players) for name in components]
    coalitions, weights = _coalitions(len(players) + 1)
    mixed = np.where(
        coalitions[:, None, seat], explained.over(components)[:, None, None], peers.over(components)
    )
    rows = (mixed / mixed.sum(-1, keepdims=True)).reshape(-1, len(components))
    worth = model(Blends(components, rows)).reshape(*mixed.shape[:3], -1).mean(2)
    return np.einsum("cp,eco->epo", weights, worth), worth[0, 0]


def _coalitions(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Sets of players, the empty one first, and what each set's worth counts for each player.

    A few players have all their sets. For more, they join in random orders, each forwards and backwards.
    """
    if count <= _MOST_EXACT:
        coalitions = (np.arange(2**count)[:, None] >> np.arange(count)) % 2 == 1
        # Each counts for its members and against the rest, by how many of the others are in it.
        others = coalitions.sum(1, keepdims=True) - coalitions
        return coalitions, np.where(coalitions, 1, -1) / (count * comb(count - 1, others))
    turns = np.random.default_rng(0).random((2**_MOST_EXACT // count, count)).argsort(1)
    turns = np.vstack([turns, count - 1 - turns])[:, None]
    sizes = np.arange(count + 1)[:, None]
    weights = ((turns == sizes - 1).astype(int) - (turns == sizes)) / len(turns)
    return (turns < sizes).reshape(-1, count), weights.reshape(-1, count)


def with_amounts(blends: Blends, components: Sequence[str], fractions: np.ndarray) -> Blends:
    """Each composition under each pair of a component and its fraction, with the rest in proportion."""
    names = tuple(dict.fromkeys([*components, *blends.present]))
    is_varied, own = np.array(components)[:, None] == np.array(names), fractions[:, None]
    rest = blends.over(names)[:, None] * ~is_varied
    rows = is_varied * own + (1 - own) * rest / rest.sum(2, keepdims=True)
    return Blends(names, rows.reshape(-1, len(names)))


def partial_dependence(
    model: Model, peers: Blends, components: Sequence[str], fractions: np.ndarray
) -> np.ndarray:
    """The peers' mean output, `with_amounts`. No peer may be one of those components alone."""
    return model(with_amounts(peers, components, fractions)).reshape(len(peers), len(fractions), -1).mean(0)
