import base64

import numpy as np
import pytest

from agent.workspace import Workspace
from glasschem.schema.items import percent
from glassloop import Campaign
from lab_interface.entries.recording import add_sample
from tests.lab_interface.web.people import Person


@pytest.fixture(scope="module")
def informed(tmp_path_factory, small_literature):
    """A person whose campaign has some literature, and a result of its own."""
    workspace = Workspace.create(
        tmp_path_factory.mktemp("models"), ["Zr", "Cu", "Al"], literature=small_literature
    )
    with workspace.log() as log:
        add_sample(log, "<b>1", "Zr50Cu40Al10")
    person = Person(workspace)
    person.record("<b>1", "cast", diameter_mm=3, structure="amorphous")
    return person


def part(person, path, **query):
    [address] = person.open(path, **query).parts
    page = person.open(address)
    assert page.status == 200, page.text
    return page


def numbers(array):
    return np.frombuffer(base64.b64decode(array["bdata"]), array["dtype"])


def test_predictions_name_their_neighbours_or_say_that_there_are_none(informed):
    text = part(informed, "/predict", formula="Zr50Cu40Al10\r\n\r\nFe80B20").text
    near, far = text.split("Fe80B20")
    assert "p_bulk Dmax (mm)" in near
    assert "Nearest known, from 0.0 at% away: Zr50Cu40Al10" in near
    assert "extrapolation" in far
    assert "extrapolation" not in near


def test_maps_carry_the_known_alloys_and_p_bulk_with_every_diameter(informed):
    prediction, _, _ = maps = part(informed, "/maps").plots
    for plot in maps:
        traces = {trace.get("name"): trace for trace in plot["data"]}
        assert {"Bulk glass", "Our glass"} < set(traces)
        assert traces["Our glass"]["text"] == [
            "&lt;b&gt;1, Zr50Cu40Al10: our glass<br>Measured Dmax &gt;3 mm"
        ]
        # 40% of the way to Cu at (1, 0), and 10% of the way to Al at (0.5, 0.866).
        assert (*numbers(traces["Our glass"]["x"]), *numbers(traces["Our glass"]["y"])) == pytest.approx(
            (0.45, 0.0866), 1e-3
        )
    hover = next(trace["text"] for trace in prediction["data"] if trace.get("marker") == {"opacity": 0})
    assert all("Dmax" in text and "p_bulk" in text for text in hover)


def test_a_map_around_a_quaternary_is_a_section_through_it(informed):
    plot = part(informed, "/maps", around="Zr55Cu30Al12Ni3", show="tg_k").plots[0]
    assert [note["text"] for note in plot["layout"]["annotations"] if "<b>" in note["text"]] == [
        "<b>Zr</b>",
        "<b>Cu</b>",
        "<b>Al80Ni20</b>",
    ]
    assert (plot["data"][-1]["name"], *numbers(plot["data"][-1]["x"])) == ("This alloy", pytest.approx(0.375))


def test_an_explanation_has_plots_and_the_measured_neighbours(informed):
    page = part(informed, "/explain", formula="Zr51Cu39Al10")
    assert "p_bulk Dmax (mm)" in page.text
    assert "Zr50Cu40Al10 1.0 bulk glass" in page.text
    assert "b" not in page.tags[page.tags.index("h2") :]
    assert {"bar", "scatterpolar"} <= {trace["type"] for plot in page.plots for trace in plot["data"]}


@pytest.mark.parametrize("path", ["/predict", "/maps", "/explain"])
def test_the_pages_work_with_no_literature_and_no_results(person, oxide_workspace, path):
    assert "Tg" in part(person, path, formula="Zr50Cu40Al10", show="tg_k").text
    text = part(Person(oxide_workspace), path, formula="70SiO2-15B2O3-15Na2O").text
    assert "Tg" in text
    assert "Dmax" not in text


def test_a_prediction_follows_a_new_result_at_once(person):
    assert "extrapolation" in part(person, "/predict", formula="Zr50Cu40Al10").text
    person.record("R1-02", "spin", structure="amorphous")
    assert "from 0.0 at% away" in part(person, "/predict", formula="Zr50Cu40Al10").text


def test_predict_explain_and_the_batch_give_the_chance_in_each_mould(informed):
    campaign = Campaign.open(informed.folder)
    formula = campaign.propose(1)["formula"][0]
    curve = " ".join(
        f"{percent(chance)} {mould_mm:g}" for mould_mm, chance in campaign.chances(formula).iloc[0].items()
    )
    for page in (
        part(informed, "/predict", formula=formula),
        part(informed, "/explain", formula=formula),
        informed.open("/batch"),
    ):
        assert curve.replace(" ", "") in page.text.replace(" ", "")


def test_explain_names_the_crystals_and_maps_draw_the_calculated_liquidus(informed):
    assert "Zr2Cu" in part(informed, "/explain", formula="Zr65Cu35").text.partition("most likely to form")[2]
    page = part(informed, "/maps", left="Zr", right="Cu", top="Al", show="tl_k")
    assert len(page.plots) == 4 and "Calculated liquidus" in page.text
