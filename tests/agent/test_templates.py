"""The templates, and what a campaign comes to before it is made."""

import itertools

import numpy as np
import pytest
from click.testing import CliRunner

from agent.outlook import outlook
from agent.settings.model import parse_settings
from agent.settings.starting import starting_text, templates
from agent.space.grid import SearchSpace
from agent.space.size import estimated_size
from glasschem.literature import bundled
from glasschem.systems import ALLOY
from glassloop import Campaign
from glassloop.cli.main import main


@pytest.mark.parametrize("name", templates())
def test_every_template_gives_a_legal_first_batch_of_likely_glasses(name, tmp_path):
    assert CliRunner().invoke(main, ["init", str(tmp_path), "--template", name]).exit_code == 0
    campaign = Campaign.open(tmp_path)
    settings, batch = campaign.settings, campaign.propose()
    assert len(batch) == 6 and SearchSpace(settings).holds(settings.system.blends(batch["formula"])).all()
    assert (batch["p_glass"] > 0.7).all() and not batch["reason"].str.contains("breaks").any()
    assert not campaign.status().flags and not campaign.status().advice
    if name == "jewellery":
        assert min(ALLOY.weight_percent(ALLOY.parse(text))["Au"] for text in batch["formula"]) > 75


def test_a_template_takes_another_shelf_and_an_unknown_one_is_named(tmp_path):
    init = ["init", str(tmp_path), "--template"]
    assert "Did you mean 'implant'" in CliRunner().invoke(main, [*init, "implants"]).output
    assert CliRunner().invoke(main, [*init, "widest-rod", "--elements", "Mg,Cu,Y"]).exit_code == 0
    assert Campaign.open(tmp_path).settings.shelf == ["Mg", "Cu", "Y"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"ranges": {"Zr": [40, 60]}, "constraints": ["Ni <= Cu"]},
        {"around": "Zr55Cu30Al10Ni5", "within": 6, "grid": 2},
    ],
)
def test_the_size_of_a_space_is_about_what_listing_it_gives(settings):
    space = SearchSpace(parse_settings(starting_text("Zr Cu Al Ni", settings=settings)))
    points = np.array([*itertools.product(range(space.total + 1), repeat=3)])
    count = space.legal(np.column_stack([points, space.total - points.sum(1)])).sum()
    assert estimated_size(space, np.random.default_rng(0)) == pytest.approx(count, rel=0.1)


def test_the_outlook_knows_the_famous_glasses_and_an_empty_shelf():
    implant = outlook(templates()["implant"].settings, bundled.literature(ALLOY))
    assert "Ti40Cu36Pd14Zr10" in [*implant.best["formula"]] and "first guess" in implant.warnings[-1]
    empty = outlook(parse_settings(starting_text("Ru Os Re")), bundled.literature(ALLOY))
    assert (empty.published, empty.coverage["dmax_mm"]) == (
        0,
        0,
    ) and "far from any published" in empty.warnings[0]
