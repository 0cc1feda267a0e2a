"""A round's proposals, and the sheet for weighing them out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Response

from agent.chances import as_proposed
from agent.standing.status import status
from db.log import Log
from glasschem.composition import components_of
from glasschem.errors import GlassloopError
from glasschem.lab_tests import LabTest
from glasschem.raw_materials import choices_for, raw_material
from lab_interface.entries import instruments
from lab_interface.web.forms import Field, as_texts, read_decimal
from lab_interface.web.visit import ThisVisit, Visit, remember
from lab_interface.weighing import weighout
from lab_interface.weighing.glass_batch import materials_of
from lab_interface.weighing.master_alloys import read_master_alloys

router = APIRouter()

_RAW = "raw_"


@router.get("/batch")
def show_batch(visit: ThisVisit, round: int | None = None) -> Response:
    # Read before the log is: if the round ends in between, the page reloads and misses nothing.
    running = visit.served.rounds.running
    with visit.workspace.log() as log, log.snapshot():
        proposals, rounds = log.proposals(), log.rounds()
        measured = {file.sample for file in log.suggestions() if file.state != "rejected"}
    numbers = rounds["round"].tolist()
    number = _round_number(round, numbers)
    ours = proposals["round"] == number
    stored = rounds.iloc[numbers.index(number)].to_dict() if numbers else {}
    is_misfit = not {"outgrown", "out_of_reach"}.isdisjoint(stored.get("summary", ()))
    return visit.page(
        "batch.html",
        running=running,
        ended=visit.served.rounds if visit.text("started") and not running else None,
        numbers=numbers,
        round=stored,
        proposals=as_proposed(proposals[ours].to_dict("records"), stored.get("summary", {})),
        advice=_advice(visit) if number == max(numbers, default=0) and is_misfit else [],
        has_files=proposals[ours]["sample"].isin(measured).any(),
        open_elsewhere=proposals[~ours & proposals["open"]].groupby("round").size().to_dict(),
    )


@router.get("/batch/files")
def show_files(visit: ThisVisit, round: int) -> Response:
    with visit.workspace.log() as log:
        proposals = log.proposals()
        panels = instruments.overlays(log, set(proposals[proposals["round"] == round]["sample"]))
    return visit.part("panels.html", panels=panels)


@router.post("/batch/cancel")
def cancel_rest(visit: ThisVisit, round: int) -> Response:
    def write(log: Log) -> str:
        proposals = log.proposals()
        rest = proposals[(proposals["round"] == round) & proposals["open"]]["sample"].tolist()
        cancelled = log.decide(rest, "cancelled", visit.text("who"), visit.text("why"))
        return f"Cancelled {len(cancelled)} of round {round}."

    return visit.go("/batch", visit.once(write), round=round)


@router.get("/weigh-out")
def weigh_out(visit: ThisVisit, round: int | None = None, sample: str | None = None) -> Response:
    system = visit.workspace.system
    number, rows = _to_weigh(visit, round, sample)
    compositions = [system.parse(row["formula"]) for row in rows]
    volatile = weighout.usual_allowances(system, components_of(compositions))
    fields = _fields("cast" in system.processes, volatile, components_of(compositions))
    # The lab's materials, mould and furnace stay the same from batch to batch, so the browser keeps them.
    kept = {item.name: f"{system.name}_{item.name}" for item in fields if item.name != "mass_g"}
    values = as_texts({"rod_length_mm": weighout.Choices.rod_length_mm})
    values |= as_texts({f"extra_{name}": extra for name, extra in volatile.items()})
    values |= {name: text for name, cookie in kept.items() if (text := visit.cookie(cookie))}
    values |= {item.name: visit.text(item.name) for item in fields if item.name in visit.typed}
    context: dict[str, Any] = {"fields": fields, "values": values, "round": number, "sample": sample}
    try:
        choices = replace(_choices(values, list(volatile)), max_ingot_g=_max_ingot_g(visit))
        charges = [
            (row, composition, weighout.weigh_out(system, composition, choices, row["test"]))
            for row, composition in zip(rows, compositions, strict=True)
        ]
    except GlassloopError as error:
        return visit.page("weigh_out.html", error, **context)
    response = visit.page("weigh_out.html", charges=charges, choices=choices, **context)
    for name, cookie in kept.items():
        if name in visit.typed:
            remember(response, cookie, values[name])
    return response


def _advice(visit: Visit) -> list[str]:
    """Moulds that do not fit are said so where the melts are planned. Broken settings have a banner."""
    try:
        return status(visit.workspace).advice
    except GlassloopError:
        return []


def _max_ingot_g(visit: Visit) -> float | None:
    """The sheet is needed at the bench even while the settings are broken."""
    try:
        return visit.workspace.settings.lab.max_ingot_g
    except GlassloopError:
        return None


def _round_number(asked: int | None, numbers: Sequence[int]) -> int | None:
    if asked is not None and asked not in numbers:
        raise GlassloopError(f"There is no round {asked}; the campaign has had {len(numbers)}.")
    return asked or max(numbers, default=None)


def _to_weigh(visit: Visit, number: int | None, name: str | None) -> tuple[int | None, list[dict[str, Any]]]:
    """One sample or, without a name, a round's number and its samples that have yet to be melted."""
    with visit.workspace.log() as log, log.snapshot():
        ledger, proposals = log.ledger(), log.proposals()
    if name:
        sample, _ = ledger.find(name)
        rows = proposals[proposals["sample"] == sample].to_dict("records") or [{"sample": sample}]
    else:
        number = _round_number(number, proposals["round"].unique().tolist())
        rows = proposals[(proposals["round"] == number) & (proposals["state"] == "to_melt")].to_dict(
            "records"
        )
    return number, [
        row
        | {
            "formula": ledger.formula(row["sample"]),
            "test": LabTest.of(row) if "process" in row else None,
        }
        for row in rows
    ]


def _fields(casting: bool, volatile: Mapping[str, float], components: Sequence[str]) -> list[Field]:
    extras = [
        Field(f"extra_{name}", f"Extra {name} (%)", "number", hint="For evaporation.") for name in volatile
    ]
    if not casting:
        return [
            Field("mass_g", "Mass of glass (g)", "number", hint=f"Empty: {weighout.USUAL_GLASS_G} g."),
            *(_raw_field(oxide) for oxide in components if len(choices_for(oxide)) > 1),
            *extras,
            Field(
                "assays",
                "Assays, one to a line",
                "lines",
                hint="A purity, as in Na2CO3: 99.2%. Or oxides in wt%, as in sand: SiO2 99.5, Al2O3 0.3.",
            ),
        ]
    return [
        Field(
            "mass_g",
            "Ingot mass (g)",
            "number",
            hint=f"Empty: {weighout.USUAL_INGOT_G} g, or what the mould needs.",
        ),
        Field("rod_length_mm", "Rod or wedge length (mm)", "number"),
        Field(
            "masters",
            "Master alloys",
            hint="By weight, as in Fe82B18; NiP19; Fe-65Nb. Or a compound, as in Fe2B.",
        ),
        *extras,
    ]


def _raw_field(oxide: str) -> Field:
    materials = [raw_material(oxide, each) for each in choices_for(oxide)]
    names = {one.name: one.name + f" ({one.about})" * bool(one.about) for one in materials}
    return Field(f"{_RAW}{oxide}", f"{oxide} from", choices=names)


def _choices(values: Mapping[str, str], volatile: Sequence[str]) -> weighout.Choices:
    units = {"mass_g": "g", "rod_length_mm": "mm"}
    return weighout.Choices(
        **{name: read_decimal(values[name], unit) for name, unit in units.items() if values.get(name)},
        master_alloys=read_master_alloys(values.get("masters", "")),
        raw_materials=materials_of(
            {name.removeprefix(_RAW): text for name, text in values.items() if name.startswith(_RAW)},
            values.get("assays", ""),
        ),
        allowance_percent={name: read_decimal(values[f"extra_{name}"] or "0", "%") for name in volatile},
    )
