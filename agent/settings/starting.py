"""The settings that a campaign starts with: a template, or a blank file for a shelf."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from agent.settings import TEMPLATE_FILES
from agent.settings.blank import settings_text
from agent.settings.editing import configured
from agent.settings.model import SHELVES, Settings, parse_settings
from glasschem.errors import GlassloopError, did_you_mean, shown
from glasschem.systems import MaterialSystem


@dataclass(frozen=True)
class Template:
    name: str
    text: str

    @property
    def settings(self) -> Settings:
        return parse_settings(self.text)

    @property
    def about(self) -> str:
        """Its opening comment."""
        return " ".join(self.text.partition("\n\n")[0].replace("#", "").split())


@cache
def templates() -> dict[str, Template]:
    return {name: Template(name, file.read_text(encoding="utf-8")) for name, file in TEMPLATE_FILES.items()}


def template_named(name: str) -> Template:
    if name not in templates():
        choices = f"the choices are {', '.join(templates())}.{did_you_mean(str(name)[:60], templates())}"
        raise GlassloopError(f"There is no template {shown(name)}; {choices}")
    return templates()[name]


def starting_text(
    elements: Sequence[str] | None = None,
    oxides: Sequence[str] | None = None,
    template: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> str:
    """A shelf takes the place of the template's, and `settings` are as for `configured`."""
    shelves = {
        key: names for key, names in zip(SHELVES, (elements, oxides), strict=True) if names is not None
    }
    if len(shelves) > 1 or not (shelves or template):
        raise GlassloopError("Give either elements or oxides, or a template.")
    shelves = {key: read_shelf(SHELVES[key], names) for key, names in shelves.items()}
    if template:
        return configured(template_named(template).text, {**shelves, **(settings or {})})
    [(key, shelf)] = shelves.items()
    return configured(settings_text(SHELVES[key], shelf), settings or {})


def read_shelf(system: MaterialSystem, names: Sequence[str]) -> list[str]:
    """From a list, or from text such as "Zr,Cu,Al"."""
    listed = re.findall(r"[^\s,;-]+", names) if isinstance(names, str) else names
    return [system.component(name) for name in listed]
