"""Where a campaign stands. It reads the log and the settings, and needs no model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from agent.evidence import contradictions, read_evidence, unusable
from agent.objective import Objective, pareto_front
from agent.workspace import Workspace
from glasschem.properties import NOTATION, interval_columns, percent

# Who or what a proposal in each open state is waiting for.
WAITING_FOR = {
    "to_melt": "melting",
    "to_make": "casting, spinning or quenching",
    "to_xrd": "XRD",
    "to_accept": "someone to accept an XRD or DSC analysis",
    "to_dsc": "DSC",
}
_CHECK_COLUMNS = ["round", "sample", "formula", "property", "predicted", "low", "high", "p_bulk"]


@dataclass(frozen=True)
class Best:
    sample: str
    formula: str
    # What it showed, such as "Dmax at least 5 mm".
    shown: str


@dataclass(frozen=True, eq=False)
class Status:
    title: str
    # In words, and the properties aimed at: none where any glass former will do.
    objective: str
    aims: list[str]
    samples: int
    results: int
    rounds: int
    best: Best | None
    # round (0 for samples that were not proposed), samples, glasses, best (the first aim), best_so_far.
    progress: pd.DataFrame
    # Each prediction as it stood before its experiment: round, sample, formula, property, predicted, low,
    # high, p_bulk, measured_low, measured_high (equal for a value, NaN on an open side), agrees.
    checks: pd.DataFrame
    # The open proposals: round, sample, formula, process, mould_mm, state, waiting_for.
    waiting: pd.DataFrame
    # sample, formula, a column for each aim, and on_front. Empty unless there are several aims.
    pareto: pd.DataFrame
    trained_at: str | None
    # Whether results have come in since that training.
    stale: bool
    screen: str | None
    flags: list[str]
    # The latest batch's chance of beating the best, as it stood when proposed; and a sentence that says so.
    chance_to_beat: float | None
    prospect: str


def status(workspace: Workspace) -> Status:
    settings = workspace.settings
    system, objective = settings.system, Objective.of(settings)
    with workspace.log() as log, log.snapshot():
        revision, results, proposals = log.revision(), log.results(), log.proposals()
        rounds, training = log.rounds(), log.last_training()
    learnt = training.summary if training else {}
    evidence = read_evidence(results, system)
    achieved = objective.achieved(evidence, system, learnt.get("wild", ()))
    waiting = proposals.loc[proposals["open"], ["round", "sample", "formula", "process", "mould_mm", "state"]]
    aims = [aim.name for aim in objective.aims]
    pareto = achieved[["sample", "formula", *aims]][: len(achieved) if len(aims) > 1 else 0]
    chance, prospect = _prospect(rounds, waiting, objective)
    return Status(
        title=settings.title,
        objective=str(objective),
        aims=aims,
        samples=results["sample"].nunique(),
        results=int(results["entry"].isin(evidence["entry"]).sum()),
        rounds=len(rounds),
        best=_best(achieved.iloc[0], aims) if len(achieved) else None,
        progress=_progress(evidence, achieved, proposals, aims),
        checks=_checks(evidence, proposals, system.properties),
        waiting=waiting.assign(waiting_for=waiting["state"].map(WAITING_FOR)),
        pareto=pareto.assign(on_front=pareto_front(objective.merits(pareto)) if len(pareto) else False),
        trained_at=training.trained_at if training else None,
        stale=training is None or training.revision < revision,
        screen=learnt.get("screen"),
        flags=[
            *learnt.get("flags", []),
            *contradictions(evidence),
            *unusable(results, system),
            *_outgrown(achieved, aims, settings.lab.moulds_mm),
        ],
        chance_to_beat=chance,
        prospect=prospect,
    )


def _outgrown(achieved: pd.DataFrame, aims: list[str], moulds_mm: list[float]) -> list[str]:
    if "dmax_mm" not in aims or not moulds_mm:
        return []
    passed = achieved[(achieved["dmax_mm"] >= max(moulds_mm)) & achieved["dmax_high_mm"].isna()]
    return [
        f"{sample} is a glass in the widest mould ({max(moulds_mm):g} mm), so no cast can show that another "
        "alloy is better. Add a wider mould to campaign.toml, or change the objective."
        for sample in passed["sample"][:1]
    ]


def _best(row: pd.Series, aims: list[str]) -> Best:
    parts = []
    for name in aims:
        notation = NOTATION[name]
        if name != "dmax_mm":
            parts.append(f"{notation.label} {notation.quantity(row[name])}")
        else:
            parts.append(f"Dmax {'' if row[name] == row['dmax_high_mm'] else 'at least '}{row[name]:g} mm")
    return Best(row["sample"], row["formula"], ", ".join(parts) or "forms a glass")


def _progress(
    evidence: pd.DataFrame, achieved: pd.DataFrame, proposals: pd.DataFrame, aims: list[str]
) -> pd.DataFrame:
    def round_of(samples: pd.Series) -> pd.Series:
        return samples.map(proposals.set_index("sample")["round"]).fillna(0).astype(int).rename("round")

    made = evidence.groupby("sample", as_index=False)["glass"].max()
    table = made.groupby(round_of(made["sample"])).agg(samples=("sample", "size"), glasses=("glass", "sum"))
    # `achieved` is sorted best first, so the best of any set of rows is the one with the lowest index.
    place = achieved.index.to_series().groupby(round_of(achieved["sample"])).min().reindex(table.index)
    values = achieved[aims[0]] if aims else pd.Series(dtype=float)
    table = table.assign(best=place.map(values), best_so_far=place.cummin().ffill().map(values))
    return table.astype({"glasses": int}).reset_index()


def _checks(evidence: pd.DataFrame, proposals: pd.DataFrame, properties: tuple[str, ...]) -> pd.DataFrame:
    bounds = evidence.groupby("sample").agg({"dmax_low_mm": "max", "dmax_high_mm": "min"})
    parts = []
    for name in properties:
        measured = bounds if name == "dmax_mm" else evidence.groupby("sample")[[name]].median()[[name, name]]
        measured = measured.set_axis(["measured_low", "measured_high"], axis=1).dropna(how="all")
        named = dict(zip((name, *interval_columns(name)), ("predicted", "low", "high"), strict=True))
        part = proposals.rename(columns=named).assign(property=name).reindex(columns=_CHECK_COLUMNS)
        parts.append(part.join(measured, on="sample", how="inner"))
    checks = pd.concat(parts, ignore_index=True).dropna(subset="predicted")
    outside = (checks["measured_low"] > checks["high"]) | (checks["measured_high"] < checks["low"])
    return checks.assign(agrees=np.logical_not(outside))


def _prospect(rounds: pd.DataFrame, waiting: pd.DataFrame, objective: Objective) -> tuple[float | None, str]:
    if rounds.empty:
        return None, "No batch has been proposed yet."
    number, summary = rounds["round"].iloc[-1], rounds["summary"].iloc[-1]
    if summary.get("objective") != str(objective):
        return (
            None,
            "The objective has changed since the last batch. The next batch will say how promising it is.",
        )
    chance, is_open = summary.get("chance_to_beat"), (waiting["round"] == number).any()
    if chance is None:
        return None, f"Batch {number} was proposed before there was a best to beat."
    feat = {0: "contain a new glass former", 1: "beat the best so far"}.get(
        len(objective.aims), "add to the Pareto front"
    )
    if is_open:
        advice = " Consider stopping, or widening the space." if chance < 0.1 else ""
        return (
            chance,
            f"Batch {number} is {percent(chance)} likely to {feat}, as judged when proposed.{advice}",
        )
    return (
        chance,
        f"Batch {number} was {percent(chance)} likely to {feat}. Propose again to see the next one's chance.",
    )
