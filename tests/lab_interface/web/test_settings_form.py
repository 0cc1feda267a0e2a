"""campaign.toml as a form."""

import tomllib

import pytest

from agent.settings.declarations import KEYS
from agent.settings.model import Settings
from agent.settings.starting import templates
from agent.workspace import Workspace
from tests.lab_interface.web.people import Person

DECLARED = {
    "unit": ("N", "N"),
    "label": ("The label", "The label"),
    "also_called": ("one, other", ["one", "other"]),
    "scale": ("linear", "linear"),
    "possible": ("0,5; 900", [0.5, 900]),
    "usual": ("1 50", [1, 50]),
    "hint": ("Ask.", "Ask."),
}
COMMON = {key: typed for key, (typed, _) in DECLARED.items()}
STORED = {key: value for key, (_, value) in DECLARED.items()}


def row(table, number=50, **cells):
    return {f"{table}.{number}.{name}": text for name, text in cells.items()}


# By setting: what is typed, and what the file then holds.
CHANGES = {
    "title": ({"title": 'Rods "2" # <b>'}, 'Rods "2" # <b>'),
    "batch_size": ({"batch_size": "4"}, 4),
    "seed": ({"seed": "7"}, 7),
    "units.temperature": ({"units.temperature": "C"}, "C"),
    "units.amounts": ({"units.amounts": "wt%"}, "wt%"),
    "space.elements": ({"space.elements.Cu": "", "space.elements.Ti": "1"}, ["Zr", "Al", "Ni", "Ti"]),
    "space.oxides": ({"space.oxides.CaO": "1"}, ["SiO2", "B2O3", "Na2O", "CaO"]),
    "space.ranges": (
        row("space.ranges", name="Zr", low="50,5", high="70", unit="wt%")
        | row("space.ranges", 51, name="Al", high="12"),
        {"Zr": "50.5-70 wt%", "Al": [0, 12]},
    ),
    "space.constraints": ({"space.constraints": "Zr >= 45\r\n\r\nNi <= Cu"}, ["Zr >= 45", "Ni <= Cu"]),
    "space.around": ({"space.around": "Vit 105"}, "Vit 105"),
    "space.within": ({"space.around": "Zr55Cu30Al10Ni5", "space.within": "2"}, 2),
    "space.min_components": ({"space.min_components": "2"}, 2),
    "space.max_components": ({"space.max_components": "3"}, 3),
    "space.min_amount": ({"space.min_amount": "2"}, 2),
    "space.grid": ({"space.grid": "0,5"}, 0.5),
    "space.spacing": ({"space.spacing": ""}, None),
    "space.min_distance": ({"space.min_distance": "3"}, 3),
    "space.min_entropy": ({"space.min_entropy": "1.1"}, 1.1),
    "space.meltable_only": ({"space.meltable_only": ""}, False),
    "space.base": ({"space.base": "Zr50Cu50"} | row("space.additions", name="Y", most="3"), "Zr50Cu50"),
    "space.additions": ({"space.base": "Zr50Cu50"} | row("space.additions", name="Y", most="3"), {"Y": 3}),
    "space.max_additions": ({"space.max_additions": "2"}, 2),
    "space.choices": (
        row("space.choices", name="casting_method", values="suction, tilt"),
        {"casting_method": ["suction", "tilt"]},
    ),
    "lab.moulds_mm": ({"lab.moulds_mm": "1.5,3,5"}, [1.5, 3, 5]),
    "lab.wedge_mm": ({"lab.wedge_mm": "0,5 8"}, [0.5, 8]),
    "lab.max_ingot_g": ({"lab.max_ingot_g": "30"}, 30),
    "lab.reference": ({"lab.reference": "Zr55Cu30Al10Ni5"}, "Zr55Cu30Al10Ni5"),
    "lab.spinner": ({"lab.spinner": ""}, False),
    "lab.furnace_max_k": ({"lab.furnace_max_k": "1400 °C"}, 1673.15),
    "objective.maximise": (row("objective", name="trg", how="maximise"), ["dmax_mm", "trg"]),
    "objective.minimise": (row("objective", 0, name="tl_k", how="minimise"), ["tl_k"]),
    "objective.target": (row("objective", name="tg_k", how="target", value="400C"), {"tg_k": 673.15}),
    "objective.any_glass": (row("objective", 0, name="") | {"objective.any_glass": "1"}, True),
    "objective.budget": ({"objective.budget": "24"}, 24),
    "limits": (row("limits", name="delta_tx_k", min="50 °C"), {"delta_tx_k": {"min": 50}}),
    "properties": (
        row("properties", name="pull", digits=".0f", holds_in="any", guess="0.8 Tg", **COMMON | {"scale": ""})
        | row("properties", 51, name="Zr share", formula="Zr / 100")
        | row("properties", 52, name="melting_range", difference="tl, tx", scale="")
        | row("properties", 53, name="part", ratio="tg, tx")
        | row("properties", 54, name="kept", scale="linear"),
        {
            "pull": {k: v for k, v in STORED.items() if k != "scale"}
            | {"digits": ".0f", "holds_in": "any", "guess": "0.8 Tg"},
            "zr_share": {"label": "Zr share", "formula": "Zr / 100"},
            "melting_range": {"difference": ["tl", "tx"]},
            "part": {"ratio": ["tg", "tx"]},
            "kept": {"scale": "linear"},
        },
    ),
    "conditions": (
        row("conditions", name="load", affects="tg", at="5", **COMMON)
        | row("conditions", 51, name="gas", choices="argon, helium")
        | row("conditions", 52, name="lot", text="1"),
        {
            "load": STORED | {"affects": ["tg"], "at": 5},
            "gas": {"choices": ["argon", "helium"]},
            "lot": {"text": True},
        },
    ),
    "model.acquisition": ({"model.acquisition": "ucb"}, "ucb"),
    "model.recipe": ({"model.recipe": "zhou2021"}, "zhou2021"),
    "schedule.cron": ({"schedule.cron": ""}, ""),
}


def form_of(person):
    return person.open("/settings").form("/settings")


def comments(text):
    return [line for line in text.splitlines() if line.lstrip().startswith("#")]


def test_the_changes_below_are_of_every_setting():
    fields = {
        key: getattr(field.annotation, "model_fields", [""]) for key, field in Settings.model_fields.items()
    }
    assert {*CHANGES} == {f"{key}.{inner}".strip(".") for key, inners in fields.items() for inner in inners}
    for section, keys in KEYS.items():
        assert {key for entry in CHANGES[section][1].values() for key in entry} == {*keys}


@pytest.mark.parametrize("setting", CHANGES)
def test_each_setting_can_be_changed_and_is_then_shown_as_it_is(setting, request):
    workspace = request.getfixturevalue(
        "oxide_workspace" if "oxides" in setting or "furnace" in setting else "workspace"
    )
    person, before, (typed, expected) = Person(workspace), workspace.settings_text(), CHANGES[setting]
    assert "Saved." in person.send(form_of(person), **typed).text
    found = tomllib.loads(after := workspace.settings_text())
    for key in setting.split("."):
        found = found.get(key)
    assert found == expected and comments(after) == comments(before)
    assert "Saved." in person.send(form_of(person)).text and workspace.settings_text() == after


@pytest.mark.parametrize("name", templates())
@pytest.mark.parametrize("units", ["", 'units={temperature="°C",amounts="wt%"}\n'])
def test_a_form_that_is_saved_unchanged_leaves_the_file_byte_for_byte(name, units, tmp_path):
    workspace = Workspace.start(tmp_path, templates()[name].text, None)
    workspace.settings_path.write_bytes(
        saved := (units + workspace.settings_text()).replace("\n", "\r\n").encode("utf-8-sig")
    )
    person = Person(workspace)
    form = form_of(person)
    form.values = {key: text.replace("\n", "\r\n") for key, text in form.values.items()}  # as a browser does
    assert "Saved." in person.send(form).text and workspace.settings_path.read_bytes() == saved


@pytest.mark.parametrize(
    ("typed", "box", "said"),
    [
        ({"batch_size": "many"}, "batch_size", "not a number"),
        ({"batch_size": "900"}, "batch_size", "500"),
        ({"space.grid": "3"}, "space.grid", "“Grid” is 3, which does not divide 100"),
        ({"lab.moulds_mm": "1,5"}, "lab.moulds_mm", "Write 1.5 or 1, 5"),
        ({"lab.reference": "Pd40Ni40P20"}, "lab.reference", "holds Pd, P"),
        ({"space.constraints": "Zr > Hf"}, "space.constraints", "Hf is not on the shelf"),
        ({"space.around": "Zr55Qq45"}, "space.around", "Qq is no element"),
        (
            row("limits", name="tg_k", min="700", max="600"),
            "limits.50.name",
            "The limit on tg_k has a min of 700",
        ),
        (row("limits", min="700"), "limits.50.name", "Give its property"),
        (
            row("space.ranges", name="Zr", low="70", high="50"),
            "space.ranges.50.name",
            "The range of Zr runs from 70 down",
        ),
        (row("properties", name="tg"), "properties.50.name", "built in"),
        (row("objective", name="tg_k", how="target"), "objective.50.name", "go together"),
    ],
)
def test_an_error_stands_beside_its_box_and_nothing_typed_is_lost(person, workspace, typed, box, said):
    before, typed = (
        workspace.settings_text(),
        typed | {"title": "Kept"} | row("conditions", name="load", unit="N"),
    )
    page = person.send(form_of(person), **typed)
    assert page.status == 422 and workspace.settings_text() == before and "campaign.toml" not in page.text
    marked = page.html.partition("at-fault")[2]
    assert (
        marked.partition(' name="')[2].startswith(f'{box}"')
        and said in marked.partition('class="fault')[2][:200]
    )
    assert typed.items() <= page.form("/settings").values.items()


def test_what_is_typed_goes_from_the_form_to_the_text_and_back(person, workspace):
    before = workspace.settings_text()
    page = person.send(
        form_of(person), action="form", title="Mine", **row("properties", name="hardness", unit="HV")
    )
    assert "not saved yet" in page.text and "Hardness (HV)" in page.text
    text = person.send(
        page.form("/settings"), action="text", **row("limits", name="hardness_hv", min="500")
    ).form("/settings/text")
    page = person.send(text, action="form", text=f"# A remark.\n{text.values['text']}")
    assert workspace.settings_text() == before
    assert "Saved." in person.send(page.form("/settings"), seed="3").text
    settings = workspace.settings
    assert (settings.title, settings.seed, settings.limits["hardness_hv"].min) == ("Mine", 3, 500)
    assert workspace.settings_text().startswith("# A remark.")


def test_two_people_who_change_different_settings_both_keep_theirs(person, workspace):
    ours, theirs = form_of(person), form_of(person)
    person.send(theirs, **{"units.temperature": "C", "seed": "5"})
    person.send(ours, **row("limits", name="tg_k", min="650"))  # this form still says K
    assert (workspace.settings.seed, workspace.settings.limits["tg_k"].min) == (5, 650)
    form = form_of(person)
    assert form.values["limits.0.min"] == "376.85"
    person.send(form, **{"limits.0.max": "450"})
    assert tomllib.loads(workspace.settings_text())["limits"] == {"tg_k": {"min": 650, "max": 723.15}}


def test_removing_a_table_keeps_the_comments_after_it(person, workspace):
    workspace.save_settings(
        "[properties.pull]\nunit = 'N'\n\n# Our shelf.\n[space]\nelements = ['Zr', 'Cu']\n"
    )
    person.send(form_of(person), **row("properties", 0, name="", unit=""))
    assert "pull" not in workspace.settings_text() and "# Our shelf.\n[space]" in workspace.settings_text()


@pytest.mark.parametrize(
    ("text", "is_form"), [("[space\n", False), ("limits = 3\n", False), ("batch_size = 0\n", True)]
)
def test_a_broken_file_is_mended_by_form_if_a_form_can_show_it(person, workspace, text, is_form):
    workspace.settings_path.write_text(text + "[space]\nelements = ['Zr', 'Cu']\n", encoding="utf-8")
    page = person.open("/settings")
    assert page.forms[0].action == ("/settings" if is_form else "/settings/text")
    mended = {"batch_size": "2"} if is_form else {"text": "[space]\nelements = ['Zr', 'Cu']\n"}
    assert "Saved." in person.send(page.forms[0], **mended).text
