"""Changes to the text of campaign.toml that keep its comments and its layout."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from agent.settings.declarations import KEYS, declaration
from agent.settings.model import Settings, parse_settings, suggest
from agent.settings.sections import AIMS, SPELLINGS
from glasschem.errors import GlassloopError, shown

Values = dict[str, Any]
# A setting's path, and its new value. None removes it.
Change = tuple[tuple[str, ...], Any]
# The section of each setting that may be named without it.
_SECTIONS = {
    key: section
    for section, field in Settings.model_fields.items()
    for key in getattr(field.annotation, "model_fields", ())
    if section != "units"
}


def values_in(text: str) -> Values:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        parse_settings(text)  # which says what is wrong
        raise


def differences(
    old: Mapping[str, Any], new: Mapping[str, Any], path: tuple[str, ...] = ()
) -> Iterator[Change]:
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from differences(before, after, (*path, key))
        elif before != after:
            yield (*path, key), after


def edited(text: str, changes: Iterable[Change]) -> str:
    document = tomlkit.parse(text) if values_in(text) else tomlkit.document()
    for path, value in changes:
        spellings = [(*path[:-1], other) for other, ours in SPELLINGS.items() if path == ("objective", ours)]
        for each in spellings:
            _put(document, each, None)
        _put(document, path, value)
    return _with_comments_of(text, tomlkit.dumps(document))


def _with_comments_of(old: str, new: str) -> str:
    """A table that is removed takes with it every comment up to the next heading."""
    before, after, lines = old.splitlines(), new.splitlines(keepends=True), []
    for how, start, end, first, last in SequenceMatcher(None, before, new.splitlines(), False).get_opcodes():
        lost = [] if how == "equal" else [line for line in before[start:end] if line.lstrip().startswith("#")]
        lines += [*(f"{line}\n" for line in lost if line not in new), *after[first:last]]
    return "".join(lines)


def _put(table: Any, path: tuple[str, ...], value: Any, above: tuple[str, ...] = ()) -> None:
    key, *rest = path
    if isinstance(table.get(key), dict) and not isinstance(table[key], InlineTable):
        if rest:
            return _put(table[key], tuple(rest), value, (*above, key))
        if isinstance(value, dict):
            for inner, each in differences(table[key].unwrap(), value):
                _put(table[key], inner, each, (*above, key))
            return None
    old = table.unwrap().get(key)
    value = _with(old, rest, value)
    if value is None:
        table.pop(key, None)
    elif value != old:
        table[key] = _item(value, (*above, key))
    return None


def _with(old: Any, path: list[str], value: Any) -> Any:
    """A plain value with a change inside it. Nothing is made only to have something removed from it."""
    if not path or (value is None and old is None):
        return value
    old = old if isinstance(old, dict) else {}
    changed = old | {path[0]: _with(old.get(path[0]), path[1:], value)}
    return {key: each for key, each in changed.items() if each is not None}


def _item(value: Any, path: tuple[str, ...]) -> Any:
    """Sections and declarations get headings. Any other table takes one line."""
    if not isinstance(value, dict):
        return value
    has_heading = (len(path) == 1 and path != ("units",)) or (len(path) == 2 and path[0] in KEYS)
    table = tomlkit.table(is_super_table=path[-1] in KEYS) if has_heading else tomlkit.inline_table()
    table.update({key: _item(each, (*path, key)) for key, each in value.items() if each is not None})
    return table


def with_declaration(text: str, section: str, name: str, unit: str) -> str:
    key, keys = declaration(name * (section in KEYS), unit)
    if key in values_in(text).get(section, ()):
        raise GlassloopError(f"{shown(name)} is declared already. Its unit can be changed in the settings.")
    return edited(text, [((section, key), keys)])


def is_setting(name: str) -> bool:
    return name in Settings.model_fields or SPELLINGS.get(name, name) in _SECTIONS


def configured(text: str, settings: Mapping[str, Any]) -> str:
    """With settings that are named by themselves, as `grid=2`, or in their section, as `space={"grid": 2}`.

    A table such as `limits` changes only in the names that are given. But aims replace all the old aims.
    """
    changes = [change for name, value in settings.items() for change in _changes(name, _plain(value))]
    aims = [("objective", name) for name in AIMS]
    is_aimed = any(path[:2] in aims and value for path, value in changes)
    old = values_in(text)
    new = values_in(edited(text, [*((path, None) for path in aims if is_aimed), *changes]))
    return edited(text, differences(old, new))


def _changes(name: str, value: Any, section: str = "") -> Iterator[Change]:
    name = SPELLINGS.get(name, name)
    if not section and not is_setting(name):
        raise GlassloopError(f"There is no setting {shown(name)}.{suggest(name)}")
    path = (*filter(None, [section or _SECTIONS.get(name)]), name)
    if not isinstance(value, dict):
        yield path, value
    elif name in {*_SECTIONS.values(), "units"} and not section:
        yield from (change for key, each in value.items() for change in _changes(key, each, name))
    else:
        yield from (((*path, key), each) for key, each in value.items())


def _plain(value: Any) -> Any:
    """What TOML can hold, from the tuples and NumPy values of a notebook."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range) and None not in value:
        return [_plain(each) for each in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise GlassloopError(f"A setting is a number, a text, a list or a dict, and not {shown(value)}.")
