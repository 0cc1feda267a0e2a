"""A person at the app, who fills in the forms that the pages really show."""

import json
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from fastapi.testclient import TestClient

from agent.objective import Objective
from db.rounds import Proposal
from glasschem.systems import ALLOY
from lab_interface.web.app import create_app, create_folder_app
from lab_interface.web.served import CampaignFolder

ADDRESS = "http://127.0.0.1:8000"


@dataclass
class Form:
    action: str
    values: dict = field(default_factory=dict)
    # Boxes and buttons, which send nothing unless they are ticked or pressed.
    optional: set = field(default_factory=set)


class Page(HTMLParser):
    """An answer's visible `text`, `tags`, `links`, `forms` and `plots`, and the `parts` that it fetches."""

    def __init__(self, response):
        super().__init__()
        self.status = response.status_code
        self.tags, self.links, self.forms, self.plots, self.parts = [], [], [], [], []
        self._words, self._inside, self._name = [], None, None
        self._is_spare, self.html = False, response.text
        self.feed(response.text)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        self.tags.append(tag)
        self._inside = "plot" if given.get("type") == "application/json" else tag
        self._words.append("" if tag in ("sub", "wbr") else " ")
        self.links += filter(None, [given.get("href"), given.get("src")])
        self.parts += filter(None, [given.get("data-load")])
        self._name = given.get("name", self._name)
        self._is_spare |= tag == "template"
        if self._is_spare:
            return
        if tag == "form":
            self.forms.append(Form(given["action"]))
        elif given.get("type") in ("checkbox", "file") or tag == "button":
            if self.forms and "name" in given:
                self.forms[-1].optional.add(self._name)
                self.forms[-1].values |= {self._name: "1"} if "checked" in given else {}
        elif tag in ("input", "textarea"):
            self.forms[-1].values[self._name] = given.get("value", "")
        elif tag == "option" and ("selected" in given or self._name not in self.forms[-1].values):
            self.forms[-1].values[self._name] = given["value"]

    def handle_endtag(self, tag):
        self._inside = None
        self._is_spare &= tag != "template"

    def handle_data(self, data):
        if self._inside == "plot":
            self.plots.append(json.loads(data))
        elif self._inside == "textarea":
            self.forms[-1].values[self._name] = data.removeprefix("\n")
        elif self._inside not in ("script", "style") and not self._is_spare:
            self._words.append(data)

    def form(self, action):
        """The first form with this address, whatever its query."""
        return next(form for form in self.forms if form.action.partition("?")[0] == action)


class Person:
    @classmethod
    def in_folder(cls, folder, start_round=lambda: None, **options):
        person, app = (
            cls.__new__(cls),
            create_folder_app(CampaignFolder(folder, lambda _: start_round), **options),
        )
        person.client = TestClient(app, base_url=ADDRESS, headers={"Origin": ADDRESS})
        return person

    def __init__(self, workspace, start_round=lambda: None, **options):
        app = create_app(workspace.folder, start_round, **options)
        self.folder = workspace.folder
        self.client = TestClient(app, base_url=ADDRESS, headers={"Origin": ADDRESS})

    def open(self, path, **query):
        return Page(self.client.get(path, params=query or None))

    def send(self, form, file=None, **typed):
        # The settings form's script adds rows, whose boxes have numbers in their names.
        named = {name for name in typed if not re.search(r"\.\d+\.", name)}
        assert named <= {*form.values, *form.optional}, "the form has no such field"
        files = {"file": file} if file else None
        return Page(self.client.post(form.action, data=form.values | typed, files=files))

    def record(self, sample, kind, **typed):
        return self.send(self.open("/sample", id=sample, form=kind).form("/sample/record"), **typed)

    def upload(self, sample, kind, name, data, **typed):
        form = self.open("/sample", id=sample, form=kind).form("/sample/upload")
        return self.send(form, (name, data), **typed)


def add_batch(workspace, formulas, mould_mm=3, chance=0.4):
    """Log a round with made-up predictions, so that pages can be tried with no models."""
    system, objective = workspace.system, Objective.of(workspace.settings)
    predictions = {"p_glass": 0.9, "p_bulk": 0.73}
    for name, value in {"dmax_mm": 4.2, "tg_k": 690, "tx_k": 760, "tl_k": 1150}.items():
        if name in system.properties:
            predictions |= {name: value} | dict(
                zip(ALLOY.schema[name].interval, (0.9 * value, 1.1 * value), strict=True)
            )
    process = system.processes[0]
    mould_mm = mould_mm if process == "cast" else None
    proposals = [
        Proposal(text, process, mould_mm, objective.needs, "Made up.", predictions) for text in formulas
    ]
    summary = {"objective": str(objective), "chance_to_beat": chance}
    with workspace.log() as log:
        return log.add_round(
            revision=log.revision(),
            settings=workspace.settings_text(),
            seed=0,
            versions={},
            summary=summary,
            proposals=proposals,
        )


def change_settings(workspace, old, new):
    text = workspace.settings_text()
    assert old in text
    workspace.save_settings(text.replace(old, new, 1))


def entries(workspace):
    with workspace.log() as log:
        return log.entries()
