import pytest

from agent.settings.blank import settings_text
from agent.settings.model import parse_settings
from agent.space.grid import SearchSpace
from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY

SHELF = '[space]\nelements = ["Zr", "Cu", "Al", "Hf"]\n'


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("min_amont = 5", "no setting 'space.min_amont'.*min_amount"),
        ("batch_size = 5", "no setting 'space.batch_size'"),
        ("grid = 3", "space.grid is 3"),
        ("grid = nan", "space.grid"),
        ("grid = ", "not valid TOML"),
        ("ranges = { Ni = [5, 10] }", "Ni, which is not among"),
        ("ranges = { Zr = [70, 90], Cu = [40, 50] }", "space.ranges.Cu together with space.ranges.Zr"),
        (
            'constraints = ["Zr + Hf >= 80", "Al <= 20", "Cu >= 30"]',
            r"meet 'Zr \+ Hf >= 80' together with 'Cu >= 30'",
        ),
        ('constraints = ["Zr + Ni >= 45"]', "Ni is not on the shelf"),
        ('constraints = ["Zr * Cu > 3"]', r"constraint 'Zr \* Cu > 3'"),
        ("min_amount = 40", "space.min_components together with space.min_amount"),
        ('[objective]\nmaximise = "dmax"', "dmax_mm"),
        ("[limits]\ncost_usd_kg = { max = 0.01 }", "limits.cost_usd_kg"),
        ('[model]\nacquisition = "best"', "model.acquisition.*greedy"),
    ],
)
def test_an_error_names_the_setting_or_the_constraint(lines, cause):
    with pytest.raises(GlassloopError, match=cause):
        SearchSpace(parse_settings(SHELF + lines))


def test_the_template_says_what_the_defaults_are():
    template = parse_settings(settings_text(ALLOY, ["Zr", "Cu", "Al", "Hf"]))
    assert template.model_dump() == parse_settings(SHELF + '[objective]\nmaximise = "dmax_mm"').model_dump()
