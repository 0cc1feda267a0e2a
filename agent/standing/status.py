"""The best so far, progress, what is waiting, and how the predictions have fared."""

import tomllib
from dataclasses import dataclass
from datetime import datetime
from html import escape
from typing import Any

import pandas as pd

from agent import policy
from agent.evidence import contradictions, read_evidence, results_of, unusable
from agent.lab import Lab
from agent.literature import unused_temperatures
from agent.objective import Objective
from agent.settings.checks import impossible_settings
from agent.settings.model import Settings, parse_settings
from agent.standing import checks, reference
from agent.standing.advice import Adviser
from agent.standing.flags import outlier_flags, outliers_in
from agent.workspace import Workspace
from db.library import read_library
from glasschem.evidence import findings, uncontradicted
from glasschem.schema.items import Condition, percent
from glasschem.systems import shown_formula

NEW_DEFAULT = (
    "This campaign has greedy as model.acquisition, one fixed rule for every batch. The default explores "
    "first, and then goes for the record. To use it, clear that setting."
)
NEWER = (
    "This campaign keeps the literature that it began with, but the bundled one is now newer. "
    "To move on to it, run `glassloop literature update`."
)
_SAME_TRUST, _FLAGS_SHOWN = 0.1, 15
# A change to any of these sections of the settings outdates what the last batch said.
_CHOSEN_BY = ("space", "lab", "objective", "limits")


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
    # Each limit in words, such as "Tg at least 650 K".
    limits: list[str]
    samples: int
    results: int
    rounds: int
    # Experiments that were proposed and not cancelled, and those planned.
    spent: int
    budget: int
    best: Best | None
    # round (0 for samples that were not proposed), samples, glasses, best (the first aim), best_so_far.
    progress: pd.DataFrame
    # Each prediction as it stood before its experiment: round, sample, formula, proposed (the formula
    # that it was made for), property, predicted, low, high,
    # p_bulk, measured_low, measured_high (equal for a value, NaN on an open side), agrees.
    checks: pd.DataFrame
    # Each proposed test with an outcome: round, sample, p_pass, passed. And a sentence that sums them up.
    tests: pd.DataFrame
    passes: str
    # The open proposals: round, sample, formula, process, mould_mm, their conditions, state, waiting_for.
    waiting: pd.DataFrame
    # sample, formula, the aims and their conditions, and on_front. Empty unless there are several aims.
    pareto: pd.DataFrame
    trained_at: str | None
    # Whether results have come in since that training.
    stale: bool
    screen: str | None
    # How much of the literature's promise held in this lab at that training: 1 is all of it.
    trust: float | None
    flags: list[str]
    # Why the campaign has stalled or is close to its best, and what might help. Else it is empty.
    advice: list[str]
    # How the lab's reference alloy compares with the literature. At the start, one to make.
    reference: str
    # An offer of the default acquisition, to a campaign that has `greedy`.
    offer: str | None
    # Word that the bundled literature is newer than the campaign's.
    newer: str | None
    # The latest batch's chance of beating the best, as it stood when proposed; and a sentence that says so.
    chance_to_beat: float | None
    prospect: str

    @property
    def summary(self) -> dict[str, str]:
        """The main facts, each under its heading."""
        best, trained = self.best, ""
        if self.trained_at:
            when = datetime.fromisoformat(self.trained_at).astimezone()
            trained = f"{when:%Y-%m-%d %H:%M}" + "; the next batch will learn what is new" * self.stale
        facts = {
            "Looking for": self.objective,
            "Limits": "; ".join(self.limits),
            "Best so far": f"{shown_formula(best.formula)} ({best.sample}): {best.shown}"
            if best
            else "nothing yet",
            "Log": f"samples: {self.samples}, results: {self.results}, batches: {self.rounds}",
            "Budget": f"{self.spent} of {self.budget} experiments proposed",
            "Trained": trained,
            "Screen": self.screen,
            "Literature": self.trust_said,
            "Odds": self.passes,
            "Predictions": checks.agreement(self.checks),
            "Prospect": self.prospect,
        }
        return {heading: text for heading, text in facts.items() if text}

    def _repr_html_(self) -> str:
        said = [*self.summary.items(), *(("Advice", text) for text in self.advice)]
        said += [("Check", text) for text in self.flags[:_FLAGS_SHOWN]]
        cells = '<tr><th>{}</th><td style="text-align: left">{}</td></tr>'
        rows = "".join(cells.format(heading, escape(text)) for heading, text in said)
        waiting = self.waiting[["sample", "formula", "waiting_for"]].to_html(index=False)
        return f"<h4>{escape(self.title)}</h4><table>{rows}</table>" + waiting * bool(len(self.waiting))

    @property
    def trust_said(self) -> str:
        """Nothing, until results have shown a difference."""
        if self.trust is None or abs(self.trust - 1) < _SAME_TRUST:
            return ""
        how = "worse" if self.trust < 1 else "better"
        return (
            f"The literature's favourites have done {how} in this lab than it predicts. "
            "The models allow for that."
        )


def status(workspace: Workspace) -> Status:
    text = workspace.settings_text()
    system = workspace.system
    settings = parse_settings(text, system)
    objective = Objective.of(settings)
    with workspace.log() as log, log.snapshot():
        revision, results, proposals = log.revision(), results_of(log), log.proposals()
        rounds, training, library = log.rounds(), log.last_training(), read_library(log)
        evidence, outliers = read_evidence(results, system), outliers_in(log)
        unexpected, verdicts = outlier_flags(log, evidence), log.verdicts()
    learnt = training.summary if training else {}

    def with_rounds(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(
            round=table["sample"].map(proposals.set_index("sample")["round"]).fillna(0).astype(int)
        )

    samples = with_rounds(findings(uncontradicted(evidence), "sample", system.schema).reset_index())
    achieved = with_rounds(objective.achieved(evidence, outliers))
    now, then = tomllib.loads(text), [tomllib.loads(each) for each in rounds["settings"]]
    elsewhere = rounds["round"][[each.get("space") != now["space"] for each in then]]
    changed = [name for name in _CHOSEN_BY if then and then[-1].get(name, {}) != now.get(name, {})]
    latest = rounds["summary"].iloc[-1] if len(rounds) and not changed else {}
    advice = Adviser(settings, samples[~samples["round"].isin(elsewhere)], achieved, latest).advice()
    tests = checks.tests(verdicts, proposals)
    waiting = proposals[proposals["open"]].filter(
        [
            "round",
            "sample",
            "formula",
            "process",
            "mould_mm",
            *system.schema.conditions,
            "state",
            "waiting_for",
        ]
    )
    aims = [aim.name for aim in objective.aims]
    pareto = achieved[["sample", "formula", *objective.conditions, *aims]][: len(achieved) * (len(aims) > 1)]
    pareto = pareto.assign(
        **{name: _decoded(pareto[name], system.schema[name]) for name in objective.conditions}
    )
    chance, prospect = _prospect(len(rounds), latest, changed, waiting, objective, Lab.of(settings))
    return Status(
        title=settings.title,
        objective=str(objective),
        aims=aims,
        limits=objective.limits_said,
        samples=results["sample"].nunique(),
        results=int(results["entry"].isin(evidence["entry"]).sum()),
        rounds=len(rounds),
        spent=int((proposals["state"] != "cancelled").sum()),
        budget=settings.objective.budget,
        best=_best(achieved.iloc[0], objective) if len(achieved) else None,
        progress=_progress(samples, achieved, aims),
        checks=checks.intervals(uncontradicted(evidence), proposals, system.schema),
        tests=tests,
        passes=checks.passes(tests),
        waiting=waiting,
        pareto=pareto.assign(on_front=objective.on_front(pareto) if len(pareto) else False),
        trained_at=training.trained_at if training else None,
        stale=training is None
        or training.revision < revision
        or "outliers" not in learnt
        or learnt.get("change", library.change) != library.change,
        screen=learnt.get("screen"),
        trust=learnt.get("trust"),
        flags=[
            *(f"campaign.toml: {each}" for each in impossible_settings(settings)),
            *unexpected,
            *contradictions(evidence),
            *unusable(results, system),
            *unused_temperatures(library, system),
        ],
        advice=advice,
        reference=_reference(workspace, settings, uncontradicted(evidence), len(rounds)),
        offer=NEW_DEFAULT if settings.model.acquisition == "greedy" else None,
        newer=NEWER if library.is_behind(system) else None,
        chance_to_beat=chance,
        prospect=prospect,
    )


def _reference(workspace: Workspace, settings: Settings, evidence: pd.DataFrame, rounds: int) -> str:
    if settings.reference:
        return reference.comparison(settings, workspace.literature(), evidence)
    is_due = rounds <= 1 and Objective.of(settings).needs_rods and evidence.empty
    return reference.suggestion(settings, workspace.literature()) if is_due else ""


def _best(row: pd.Series, objective: Objective) -> Best:
    parts, schema = [], objective.system.schema
    for aim in objective.aims:
        item = schema[aim.name]
        low, high = row[list(item.bounds)]
        bound = "" if low == high else "at least " if row[aim.name] == low else "at most "
        value = item.show(row[aim.name]) if aim.name == "dmax_mm" else item.quantity(row[aim.name])
        parts.append(f"{item.label} {bound}{value}")
    for item in (schema[name] for name in objective.conditions if pd.notna(row[name])):
        parts.append(f"with {item.label} {item.show(item.decoded(row[item.column]))}")
    return Best(row["sample"], row["formula"], ", ".join(parts) or "forms a glass")


def _decoded(codes: pd.Series, item: Condition) -> pd.Series:
    return codes.map(item.decoded, na_action="ignore")


def _progress(samples: pd.DataFrame, achieved: pd.DataFrame, aims: list[str]) -> pd.DataFrame:
    table = samples.groupby("round").agg(samples=("sample", "size"), glasses=("glass", "sum"))
    # `achieved` is sorted best first, so the best of any set of rows is the one with the lowest index.
    place = achieved.index.to_series().groupby(achieved["round"]).min().reindex(table.index)
    values = achieved[aims[0]] if aims else pd.Series(dtype=float)
    table = table.assign(best=place.map(values), best_so_far=place.cummin().ffill().map(values))
    return table.astype({"glasses": int}).reset_index()


def _prospect(
    number: int,
    summary: dict[str, Any],
    changed: list[str],
    waiting: pd.DataFrame,
    objective: Objective,
    lab: Lab,
) -> tuple[float | None, str]:
    if not number:
        return None, "No batch has been proposed yet."
    if changed:
        sections = " and ".join(f"[{name}]" for name in changed)
        return (
            None,
            f"The settings have changed since the last batch, in {sections}. The next will give its chance.",
        )
    if objective.aims_at_dmax and not lab.casts:
        return None, "No ribbon can show a Dmax, so there is no best to beat."
    chance, is_open = summary.get("chance_to_beat"), (waiting["round"] == number).any()
    if chance is None:
        return None, f"Batch {number} was proposed before there was a best to beat."
    feat = {0: "contain a new glass former", 1: "beat the best so far"}.get(
        len(objective.aims), "add to the Pareto front"
    )
    if is_open:
        is_spent = summary.get("room", chance) < policy.LITTLE_ROOM and "outgrown" not in summary
        advice = " Consider stopping, or widening the space." * is_spent
        return (
            chance,
            f"Batch {number} is {percent(chance)} likely to {feat}, as judged when proposed.{advice}",
        )
    return (
        chance,
        f"Batch {number} was {percent(chance)} likely to {feat}. Propose again to see the next one's chance.",
    )
