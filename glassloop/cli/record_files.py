"""What `record xrd` and `record dsc` do with an instrument file: add, accept, reject or reopen it."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from glasschem.errors import GlassloopError
from glassloop.cli.common import print_json
from glassloop.cli.entry_options import confirming, given_today, login_name, show_recorded
from glassloop.cli.paths import UserPath

if TYPE_CHECKING:
    from db.suggestions import Suggestion


def file_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--number", type=int, metavar="N", help="Which file, where there are several."),
        click.option(
            "--reopen", is_flag=True, help="Bring back a rejected file, so that it can be accepted."
        ),
        click.option("--reject", is_flag=True, help="Set the waiting file aside."),
        click.option(
            "--accept", is_flag=True, help="Record what the file suggests, with any values you give."
        ),
        click.option("--file", type=UserPath(path_type=Path), help="An export to analyse and keep."),
    ):
        function = option(function)
    return function


@dataclass(frozen=True)
class FileStep:
    """What the `file_options` ask for."""

    file: Path | None = None
    accept: bool = False
    reject: bool = False
    reopen: bool = False
    number: int | None = None

    def __post_init__(self) -> None:
        if self.reject and (self.file or self.accept or self.reopen):
            raise GlassloopError("--reject goes alone: it sets aside the file that is waiting.")

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        return cls(**{item.name: options.pop(item.name) for item in fields(cls)})

    def take(
        self,
        kind: str,
        reading: dict[str, Any],
        *,
        folder: Path,
        as_json: bool,
        confirm: bool,
        sample: str | None,
        formula: str | None,
        **texts: str | None,
    ) -> None:
        from agent.workspace import Workspace
        from lab_interface.entries import instruments
        from lab_interface.reading.files import read_bytes

        edits, name = given_today(texts), texts["specimen"] or sample
        if not name:
            raise GlassloopError("Give the id of the specimen, or of its sample.")
        if not self.accept and any(texts[field] for field in ("date", "operator", "notes")):
            raise GlassloopError(
                "A date, an operator and notes go with the result, so give them with --accept."
            )
        with Workspace.open(folder).log() as log:
            if sample and texts["specimen"] and log.ledger().find(sample)[0] != log.ledger().find(name)[0]:
                raise GlassloopError(f"{name} is not a specimen of {sample}.")
            if self.file:
                data = read_bytes(self.file)
                attach = partial(
                    instruments.attach, log, kind, name, data, self.file.name, formula, **reading
                )
                suggestion = confirming(lambda sure: attach(answer=sure), confirm)
            elif self.reopen:
                aside = instruments.file_of(log, kind, name, "rejected", self.number)
                suggestion = instruments.take_back(log, aside.id)
            else:
                suggestion = instruments.file_of(log, kind, name, "waiting", self.number)
            if self.reject:
                log.reject_suggestion(suggestion.id, login_name())
                suggestion = log.suggestion(suggestion.id)
            if not self.accept:
                _show(suggestion, as_json)
                return
            edits["specimen"] = log.ledger().find(name)[1]
            entry = confirming(lambda sure: instruments.accept(log, suggestion.id, edits, sure), confirm)
        if self.file:  # nobody has seen its analysis yet
            for line in _remarks(suggestion):
                click.echo(line, err=True)
        show_recorded(entry, as_json)


def _show(suggestion: "Suggestion", as_json: bool) -> None:
    from lab_interface.entries.entry_text import describe_suggestion

    if as_json:
        print_json(suggestion)
        return
    click.echo(describe_suggestion(suggestion))
    if suggestion.state == "waiting":
        for line in _remarks(suggestion):
            click.echo(f"  {line}")
        subject = shlex.quote(suggestion.specimen or suggestion.sample)
        click.echo("It does not count yet. Accept it like this, and add any value that you disagree with:")
        click.echo(f"  glassloop record {suggestion.kind} {subject} --accept")


def _remarks(suggestion: "Suggestion") -> list[str]:
    return list(filter(None, [suggestion.summary.get("reason"), *suggestion.summary.get("notes", [])]))
