"""Reading and changing a campaign's literature."""

import csv
import io
import json
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from db.fields import clean_id, clean_text
from db.sources import BUNDLED, Source, digest, write_source
from db.store import Store, now
from glasschem.errors import GlassloopError, StorageError, shown
from glasschem.limits import MAX_SOURCES
from glasschem.systems import MaterialSystem

if TYPE_CHECKING:
    from glasschem.literature.rulings import Ruling

_RULED = ("action", "formula", "property", "low", "high", "who", "why", "id")


@dataclass(frozen=True)
class Library:
    """The literature after the change numbered `change`."""

    sources: tuple[Source, ...] = ()
    # The fields of each `Ruling`, in order.
    rulings: tuple[tuple[Any, ...], ...] = ()
    change: int = 0

    def is_behind(self, system: MaterialSystem) -> bool:
        """Whether it has a bundled source, and there is a newer one."""
        return any(one.edition(system) not in (None, len(system.editions) - 1) for one in self.sources)

    def source(self, name: str) -> Source:
        names = [one.name for one in self.sources]
        if found := [one for one in self.sources if one.name.casefold() == clean_id(name, "name").casefold()]:
            return found[0]
        raise GlassloopError(
            f"There is no source called {shown(name)}; there is {', '.join(names) or 'none'}."
        )


def read_library(store: Store, change: int | None = None) -> Library:
    """Without the sources' texts. A bundled source comes first, so that moving on keeps the order."""
    rows = [
        row
        for row in store.query("SELECT * FROM literature ORDER BY id")
        if change is None or row["id"] <= change
    ]
    removed = {row["removes"] for row in rows}
    standing = [row for row in rows if row["id"] not in removed]
    sources = [
        Source(row["name"], row["sha256"], json.loads(row["about"]), id=row["id"])
        for row in standing
        if row["action"] == "add"
    ]
    return Library(
        tuple(sorted(sources, key=lambda one: one.name != BUNDLED)),
        tuple(tuple(row[name] for name in _RULED) for row in standing if row["formula"]),
        rows[-1]["id"] if rows else 0,
    )


def with_texts(store: Store, library: Library) -> Library:
    return replace(
        library, sources=tuple(replace(one, text=read_text(store, one.sha256)) for one in library.sources)
    )


def read_text(store: Store, sha256: str) -> str | None:
    text = store.value("SELECT text FROM texts WHERE sha256 = ?", sha256)
    if text is not None and digest(text) != sha256:
        raise StorageError(f"A table in {store.path} is not as it was stored. Run `glassloop check`.")
    return text


def cited_sample(campaign: str, sample: str) -> str:
    """The reference of a report that comes from a campaign."""
    return f"campaign {campaign}, sample {sample}"


def sourced_samples(store: Store, system: MaterialSystem) -> dict[tuple[str, str], str]:
    """By a sample's id and the key of its composition: the source that has it from another campaign."""
    found = {}
    for one in read_library(store).sources:
        text = store.value("SELECT text FROM texts WHERE sha256 = ? AND instr(text, ', sample ')", one.sha256)
        for report in csv.DictReader(io.StringIO(text or "")):
            if cited := re.fullmatch(cited_sample(".*?", "(.+)"), report.get("source", "")):
                found[cited[1].casefold(), system.parse(report["formula"]).key] = one.name
    return found


def add_source(store: Store, source: Source, who: str) -> None:
    with store.transaction():
        sources, name = read_library(store).sources, clean_id(source.name, "name")
        if not name or (name.casefold() == BUNDLED) != (source.text is None):
            raise GlassloopError(f"A source needs a name, and '{BUNDLED}' is the bundled table's.")
        for other in sources:
            if other.sha256 == source.sha256:
                raise GlassloopError(f"Those reports are in the literature already, as {shown(other.name)}.")
            if other.name.casefold() == name.casefold():
                raise GlassloopError(
                    f"There is a source called {shown(other.name)} already. Give this one another name."
                )
        if len(sources) >= MAX_SOURCES:
            raise GlassloopError(f"The literature has {MAX_SOURCES} sources, which is the limit.")
        write_source(store.db, replace(source, name=name), now(), clean_text(who, "name"))


def remove(store: Store, number: int, who: str) -> None:
    """Take back the adding of a source, or a ruling. The log keeps both."""
    store.append(
        "literature",
        [{"created_at": now(), "action": "remove", "removes": number, "who": clean_text(who, "name")}],
    )


def add_ruling(store: Store, ruling: "Ruling") -> int:
    row = {name: getattr(ruling, name) for name in _RULED[:-1]}
    row |= {"who": clean_text(ruling.who, "name"), "why": clean_text(ruling.why, "reason")}
    if not (row["who"] and row["why"]):
        raise GlassloopError("To set a published value aside, give your name and the reason.")
    return store.append("literature", [row | {"created_at": now()}])


def literature_change(store: Store, round: int) -> int:
    """The last change that a round knew of. One of format 1 had the only source that there was, or none."""
    return store.value(
        "SELECT coalesce(json_extract(summary, '$.literature'), "
        "(SELECT count(*) FROM round_sources WHERE round = rounds.round)) FROM rounds WHERE round = ?",
        round,
    )
