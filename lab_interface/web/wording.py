"""Messages name a command's options and campaign.toml's settings. On a page they name its boxes."""

import re

from agent.settings.model import Settings

_OPTION = re.compile(r"(?<![^\s(])--([a-z]+(?:-[a-z]+)?)")
_SECTIONS = "units|space|lab|objective|limits|properties|conditions|model|schedule"
SETTING = re.compile(rf"\[(?:{_SECTIONS})(?:\.\w+)?\]|(?<![\w./])(?:{_SECTIONS})(?:\.\w+)+")
_OF_ENTRIES = {
    "limits": "the limit on",
    "ranges": "the range of",
    "additions": "the addition of",
    "target": "the target for",
}


def form_words(message: object) -> str:
    text = _OPTION.sub(lambda option: f"“{option[1].replace('-', ' ').capitalize()}”", str(message))
    text = re.sub(r"\bcampaign\.toml: ", "", text).replace("in campaign.toml", "in the settings")
    text = SETTING.sub(_label, text)
    return re.sub(r"(?m)^the ", "The ", text)


def _label(found: re.Match[str]) -> str:
    section, *rest = found[0].strip("[]").split(".")
    field = Settings.model_fields[section]
    if inner := getattr(field.annotation, "model_fields", None):
        if rest and rest[0] not in inner:
            return found[0]
        if rest:
            field, (section, *rest) = inner[rest[0]], rest
    if not rest:
        return f"“{(field.title or '').partition(' (')[0]}”"
    return f"{_OF_ENTRIES[section]} {rest[0]}" if section in _OF_ENTRIES else " of ".join(reversed(rest))
