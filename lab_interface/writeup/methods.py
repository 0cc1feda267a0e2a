"""A methods section, from the settings, sources and versions that each round really had.

It is Markdown, and cites as pandoc does: [@key].
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from agent.literature import rulings_in
from agent.objective import Objective
from agent.settings.model import Settings, parse_settings
from agent.space.axes import Axes
from agent.space.steps import Steps
from agent.standing.checks import agreement
from agent.standing.status import Status
from db.library import Library
from db.sources import Source
from glasschem.systems import MaterialSystem
from lab_interface.writeup.references import source_key

_BUNDLED = {
    "alloy": (
        "the alloys compiled by Forrest and Greer [@forrest2022] and the castings of Borg et al. [@borg2020]",
        ", with landmark glasses from their own papers",
    ),
    "oxide": ("SciGlass [@sciglass2019]", ""),
}
_RULES = {
    None: "Early picks explored, by an upper confidence bound, and later ones went for the best expected "
    "result, over a budget of {budget} experiments",
    "greedy": "Each pick took the best expected result",
    "log_ei": "Each pick took the greatest expected improvement",
    "ucb": "Each pick took the upper confidence bound at two standard deviations",
    "thompson": "Each pick was made by Thompson sampling",
    "uncertain": "Each pick took what the models knew least about",
}


def methods(rounds: Sequence[Mapping[str, Any]], status: Status, system: MaterialSystem) -> str:
    """Each round has its row of the log, and its `library`. Rounds that were made alike share a paragraph."""
    runs = [list(run) for _, run in groupby(rounds, key=lambda one: _described(one, system))]
    paragraphs = [f"{_numbers(run)} {_described(run[0], system)}" for run in runs] or [
        "No batch has been proposed yet."
    ]
    best = (
        f" The best was {escaped(f'{status.best.formula} ({status.best.sample}): {status.best.shown}')}."
        if status.best
        else ""
    )
    outcome = f"The log holds {status.results} results from {status.samples} samples.{best}"
    checked = "Every prediction was logged before its experiment." * bool(rounds)
    last = " ".join(filter(None, [outcome, checked, status.passes, agreement(status.checks)]))
    return "\n\n".join([f"# {escaped(status.title) or 'Methods'}", *paragraphs, last]) + "\n"


def _numbers(run: Sequence[Mapping[str, Any]]) -> str:
    first, last, count = run[0]["round"], run[-1]["round"], sum(one["batch_size"] for one in run)
    return (
        f"In {f'round {first}' if first == last else f'rounds {first} to {last}'}, {count} compositions were"
    )


def _described(round: Mapping[str, Any], system: MaterialSystem) -> str:
    settings, versions = parse_settings(round["settings"]), dict(round["versions"])
    objective, own = Objective.of(settings), versions.pop("glassloop", "")
    sought = [str(objective), *objective.limits_said]
    several = " Several aims were joined by Chebyshev scalarisation [@knowles2006]." * (
        len(objective.aims) > 1
    )
    # Format 1 chose its batches in another way, which this text does not describe.
    rule = _RULES[settings.model.acquisition].format(budget=settings.objective.budget)
    chosen = (
        f"{rule}; each batch was chosen jointly [@balandat2020].{several}"
        if "asked" in round["summary"]
        else f"The acquisition was `{settings.model.acquisition or 'greedy'}` [@balandat2020]."
    )
    return " ".join(
        [
            f"proposed with glassloop {own} [@glassloop], looking for {escaped(', with '.join(sought))}.",
            "They were chosen from a given pool." if "pool" in round["summary"] else _space(settings),
            _literature(round["library"], objective.system),
            _models(settings, round["summary"]),
            chosen,
            f"The seed was {round['seed']}. Libraries: {', '.join(map(' '.join, versions.items()))}.",
        ]
    )


def _space(settings: Settings) -> str:
    return f"The space was {'; '.join(_space_parts(settings))}."


def _space_parts(settings: Settings) -> Iterator[str]:
    space, system = settings.space, settings.system
    unit = system.unit
    if space.base:
        additions = ", ".join(f"{most:g} {unit} {name}" for name, most in settings.additions.items())
        base = system.format(system.parse(space.base))
        yield f"{base} with additions of up to {additions}, {space.max_additions} at a time"
        yield f"in steps of {space.grid:g} {unit}"
    else:
        axes, steps = Axes.of(settings), Steps(settings)
        major = [name for name in settings.components if name not in {*steps.held, *steps.minor}]
        yield f"{axes.fewest} to {min(axes.most, len(major))} of {', '.join(major)}"
        if space.around:
            yield f"within {space.within:g} {unit} of {system.format(system.parse(space.around))}"
        else:
            yield f"each at {space.min_amount:g} {unit} or more"
        yield f"in steps of {steps.grid:g} {unit}"
        yield from (
            f"{name} held at {one.low:g} {one.unit(unit)}"
            for name, one in steps.held.items()
            if name not in settings.ranges
        )
    for name, one in settings.ranges.items():
        yield f"{name} from {one.low:g} to {one.high:g} {one.unit(unit)}"
    yield from map(escaped, space.constraints)
    if space.min_entropy:
        yield f"a mixing entropy of at least {space.min_entropy:g} R"
    if space.min_distance:
        yield f"at least {space.min_distance:g} {unit} from anything published"
    for name, levels in settings.settable.items():
        yield escaped(
            f"{system.schema[name].label} one of {', '.join(map(system.schema[name].show, levels))}"
        )
    if settings.furnace_max_k:
        yield f"predicted to melt below {settings.furnace_max_k:.0f} K"


def _literature(library: Library, system: MaterialSystem) -> str:
    def named(source: Source) -> str:
        if (edition := source.edition(system)) is None:
            return f"{escaped(source.name)} [@{source_key(source)}]"
        return _BUNDLED[system.name][0] + _BUNDLED[system.name][1] * bool(edition)

    if not library.sources:
        return "No literature was used."
    rulings = [escaped(f"{one.describe(system)} ({one.why})") for one in rulings_in(library)]
    mended = f" Published values were mended: {'; '.join(rulings)}." * bool(rulings)
    return f"The models started from {'; and '.join(map(named, library.sources))}.{mended}"


def _models(settings: Settings, summary: Mapping[str, Any]) -> str:
    """Rounds from before glass forming had one posterior have no `chances`, and used other models."""
    screen = summary.get("screen", "")
    if settings.model.recipe == "zhou2021":
        published = "The screen and the model of Dmax were those of Zhou et al. [@zhou2021]."
    elif "classifier" in screen and settings.space.oxides:
        published = (
            f"The screen for glass formation was {screen}: neural networks fitted to the glass-forming "
            "diagrams of SciGlass [@sciglass2019]."
        )
    elif "classifier" in screen and "chances" in summary:
        published = (
            f"The screen for glass formation was {screen}: extremely randomised trees [@geurts2006] and "
            "neural networks, whose features include driving forces for crystallisation, from the formation "
            "energies of the Materials Project [@jain2013] and the liquid model of gliquid [@gliquid]."
        )
    elif "classifier" in screen:
        published = (
            f"The screen for glass formation was {screen}: extremely randomised trees [@geurts2006], "
            "whose features include formation energies from the OQMD [@kirklin2015]."
        )
    else:
        published = f"The screen for glass formation was {screen}."
    # Earlier rounds show that they had networks only by the name of their screen.
    networks = "neural networks, corrected by " * summary.get("networks", "and the liquidus" in screen)
    return (
        f"{published} Properties were modelled by {networks}Gaussian processes [@rasmussen2006; "
        "@gardner2018], which were updated with each result."
    )


def escaped(text: str) -> str:
    """Users' words, which must stay words in Markdown."""
    return re.sub(r"([\\`*_\[\]<>@$#|~^&])", r"\\\1", " ".join(text.split()))
