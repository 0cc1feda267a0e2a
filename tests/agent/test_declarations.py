import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agent.settings.declarations import KEYS
from agent.settings.editing import with_declaration
from agent.settings.model import parse_settings
from glasschem.errors import GlassloopError
from tests.declaring import HARDNESS, LOAD, SPACE

ROOT = Path(__file__).parent.parent.parent
PACKAGES = ("glasschem", "db", "surrogates", "papers", "agent", "lab_interface", "flows", "glassloop")


@pytest.mark.parametrize(
    ("name", "unit", "column", "low"),
    [
        ("hardness", "HV", "hardness_hv", "hardness_low_hv"),
        ("Young's modulus", "GPa", "youngs_modulus_gpa", "youngs_modulus_low_gpa"),
        ("Hc", "A/m", "hc_a_m", "hc_low_a_m"),
        ("poisson", "", "poisson", "poisson_low"),
        ("density", "g/cm³", "density_g_cm3", "density_low_g_cm3"),
        ("strain", "%", "strain_percent", "strain_low_percent"),
        ("硬度", "HV", "硬度_hv", "硬度_low_hv"),
    ],
)
def test_a_column_is_the_name_and_then_the_unit(name, unit, column, low):
    schema = parse_settings(with_declaration(SPACE, "properties", name, unit)).system.schema
    assert schema.predicted[-1] == column
    assert (schema[column].interval[0], schema[column].label) == (low, name)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[properties.tg]\nunit = "K"', "built in, as tg_k"),
        ("[properties.liquidus]", "built in, as tl_k"),
        ("[properties.B]", "is an element"),
        ("[properties.notes]", "another use"),
        ("[properties.cast]", "another use"),
        ("[properties.x1]\nunits = 'HV'", "Did you mean 'unit'"),
        ("[properties.x1]\nunit = 5", "x1.unit is '5'"),
        ("[properties.x1]\nlabel = '<b>'", "cannot hold <"),
        ("[properties.x1]\nusual = [5, 1]", "from 5 down to 1"),
        ("[conditions.gas]\nchoices = ['']", "at least 1 character"),
        ("[properties.x1]\nscale = 'log'\ndifference = ['tl', 'tx']", "only one of"),
        ("[properties.1x]", "starts with a letter"),
        (HARDNESS + "[properties.x1]\nalso_called = 'Hardness'", "already stands for hardness"),
        (HARDNESS + LOAD + "affects = 'hardnes'", "names 'hardnes'; the choices are"),
        ("[conditions.wheel_speed]\nunit = 'rpm'", "takes only `affects` and `at`"),
        (LOAD + "at = 'heavy'", "must be a number"),
        (HARDNESS + "[objective]\nmaximise = 'hardness'", "Did you mean 'hardness_hv'"),
        ("[limits]\ntg_k = { max = -5 }", "always above 0"),
        ("".join(f"[properties.x{number}]\n" for number in range(41)), "more than 40"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(text, said):
    with pytest.raises(GlassloopError, match=re.escape(said)):
        parse_settings(f"{text}\n{SPACE}")


@pytest.mark.parametrize(
    ("space", "levels"),
    [
        ("ranges = { load = [500, 600] }", list(range(500, 601, 10))),
        ("ranges = { load_n = [5, 5] }", [5]),
        ("ranges = { load = [1, 1000] }", [1, 1.8, 3.2, 5.6, 10, 18, 32, 56, 100, 180, 320, 560, 1000]),
        ("choices = { load = [1, 5] }", [1, 5]),
        ("choices = { casting_method = ['tilt', 'suction'] }", ["tilt", "suction"]),
    ],
)
def test_a_range_is_proposed_in_round_steps(space, levels):
    assert list(parse_settings(LOAD + SPACE + space).settable.values()) == [levels]


def test_the_manual_explains_every_key():
    page = (ROOT / "docs" / "properties.md").read_text(encoding="utf-8")
    assert not [key for keys in KEYS.values() for key in keys if f"`{key}`" not in page]


def test_a_new_built_in_property_is_one_entry_and_no_python(tmp_path):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package)
    with (tmp_path / "glasschem/data/schema/alloy.toml").open("a", encoding="utf-8") as schema:
        schema.write('\n[properties.toughness]\nunit = "MPa"\n')
    script = """
from click.testing import CliRunner
from glassloop import Campaign
from glassloop.cli.main import main

campaign = Campaign.create("c", ["Zr", "Cu", "Al"], literature=None)
settings = campaign.folder / "campaign.toml"
settings.write_text(settings.read_text().replace('maximise = "dmax_mm"', 'maximise = "toughness_mpa"'))
for line in ("spin A --formula Zr50Cu40Al10 --structure amorphous", "toughness A --value 51"):
    assert CliRunner().invoke(main, f"-C c record {line}".split()).exit_code == 0
campaign.export("out.csv")
print(campaign.status().best.shown, open("out.csv").readline().split(",")[-1].strip())
print(round(campaign.predict("Zr50Cu40Al10")["toughness_mpa"][0]), campaign.propose(1)["needs"][0])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.stdout.splitlines() == ["toughness 51 MPa toughness_mpa", "51 ['toughness_mpa']"], done.stderr


def test_only_the_special_cases_the_dsc_reader_and_the_log_name_tx():
    files = (
        path
        for package in (*PACKAGES, "scripts")
        for kind in ("py", "html")
        for path in (ROOT / package).rglob(f"*.{kind}")
    )
    naming = {
        path.relative_to(ROOT).as_posix() for path in files if "tx_k" in path.read_text(encoding="utf-8")
    }
    outside = {name for name in naming if not name.startswith(("db/", "lab_interface/dsc/"))}
    assert outside == {"surrogates/quantities.py", "surrogates/campaign/conditioning.py"}
