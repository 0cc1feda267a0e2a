"""The .eln archive of a campaign with made-up results, read by the RO-Crate library."""

import hashlib
import io
import json
import re
import zipfile
from xml.etree import ElementTree

import bibtexparser
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rocrate.rocrate import ROCrate

from db.rounds import Proposal
from glasschem.errors import GlassloopError
from glassloop import Campaign
from tests.declaring import HARDNESS, campaign_with, imported, settle

SPACE = '[space]\nelements = ["Zr", "Cu", "Al"]\nconstraints = ["Zr >= 40"]\n'
RAW = b"20 1\n21 2\n"


@pytest.fixture(scope="module")
def written(tmp_path_factory, small_literature):
    folder = tmp_path_factory.mktemp("paper")
    campaign = Campaign.create(folder / "c", ["Zr", "Cu", "Al"], literature=small_literature[::3])
    settle(campaign, 'title = "Rods <b>&</b> [@x]"\nseed = 7\n' + SPACE)
    first = campaign.propose(2)
    results = {
        "diameter_mm": 3,
        "structure": ["amorphous", "crystalline"],
        "tg_k": [700, None],
        "operator": "Zoë",
    }
    campaign.import_table(first[["sample"]].assign(**results, notes="=1+1 <script>"))
    campaign.import_table(
        pd.DataFrame({"sample": ["../a", "..\\A", "CON"], "formula": "Zr50Cu50", "dmax_mm": 2})
    )
    with campaign._workspace.log() as log:
        for name in ("scan.xy", "SCAN.xy", "../../up.xy"):
            log.add_suggestion(
                "xrd", "R1-01", None, name, RAW + name.encode(), options={}, suggested={}, summary={}
            )
    table = pd.DataFrame({"Alloy": ["Zr51Cu39Al10"], "Dmax": 9, "DOI": "https://doi.org/10.1000/a_b"})
    campaign.add_literature(table, name="50% {of} a_review")
    settle(
        campaign,
        f'seed = 7\n{SPACE}[objective]\nmaximise = ["dmax_mm", "tg_k"]\n[limits]\ntl_k = {{ max = 1300 }}',
    )
    campaign.propose(1)
    campaign.export(folder / "my paper.eln")
    zipfile.ZipFile(folder / "my paper.eln").extractall(folder / "out")
    return campaign, first, folder / "out" / "my paper"


def test_it_is_one_folder_with_a_crate_that_describes_every_file(written):
    _, _, root = written
    assert list(root.parent.iterdir()) == [root]
    crate = ROCrate(root)
    experiments = {one["name"]: one for one in crate.root_dataset["hasPart"] if one.type == "Dataset"}
    assert set(experiments) == {"write-up", "R1-01", "R1-02", "../a", "..\\A", "CON"}
    assert all(one["dateCreated"] and one["author"]["name"] for one in experiments.values())
    assert experiments["R1-01"]["author"]["name"] == "Zoë"
    assert "=1+1 < script>" in experiments["R1-01"]["description"]
    files = [file for one in experiments.values() for file in one.get("hasPart", ())]
    on_disk = [path for path in root.rglob("*") if path.is_file() and path.parent != root]
    assert len({str(path).lower() for path in on_disk}) == len(files)
    for file in files:
        data = (root / file.id).read_bytes()
        assert (file["sha256"], int(file["contentSize"])) == (hashlib.sha256(data).hexdigest(), len(data))
    assert [(root / file.id).read_bytes() for file in experiments["R1-01"]["hasPart"]] == [
        RAW + name for name in (b"scan.xy", b"SCAN.xy", b"../../up.xy")
    ]
    assert all((root / one.id).is_dir() for one in experiments.values())


def test_the_methods_are_those_of_each_round_and_all_that_they_cite_is_in_the_bibliography(written):
    campaign, _, root = written
    _, first, second, last = (root / "write-up" / "methods.md").read_text(encoding="utf-8").split("\n\n")
    with campaign._workspace.log() as log:
        botorch = log.rounds()["versions"][0]["botorch"]
    for words in (
        "In round 1, 2 compositions",
        "the highest Dmax.",
        r"Zr \>= 40",
        "seed was 7",
        f"botorch {botorch}",
    ):
        assert words in first
    assert "a\\_review" in second and "Tl at most 1300 K" in second and "knowles2006" in second
    assert "review" not in first and "forrest" not in first + second and "5 results" in last
    library = bibtexparser.loads(
        (root / "write-up" / "references.bib").read_text(encoding="utf-8")
    ).entries_dict
    assert set(library) == {
        *re.findall(r"@([\w-]+)", first + second),
        *(k for k in library if k.startswith("report")),
    }
    assert "10.1000/a_b" in [entry.get("doi") for entry in library.values()]


def test_predictions_are_as_they_stood_and_results_import_again(written, tmp_path):
    campaign, first, root = written
    predictions = pd.read_csv(root / "write-up" / "predictions.csv")
    columns = ["sample", "formula", "mould_mm", "p_pass", "dmax_mm", "tg_low_k"]
    pd.testing.assert_frame_equal(predictions[columns][:2], first[columns], check_dtype=False)
    assert campaign.predict(first["formula"])["tg_k"][0] != pytest.approx(first["tg_k"][0])
    again = Campaign.create(tmp_path, ["Zr", "Cu"], literature=None)
    assert again.import_table(root / "write-up" / "results.csv").added == 5


def test_figures_are_vector_drawings_with_their_text(written):
    figures = [ElementTree.parse(path).getroot() for path in sorted(written[2].glob("write-up/figure-*.svg"))]
    assert len(figures) >= 4 and not any(
        one.tag.endswith("image") for figure in figures for one in figure.iter()
    )
    assert "Measured Tg (K)" in "".join(text for figure in figures for text in figure.itertext())


@pytest.mark.parametrize("shelf", [{"elements": ["Zr", "Cu"]}, {"oxides": ["SiO2", "Na2O"]}])
def test_a_new_campaign_has_one_too_and_no_file_is_overwritten_unasked(tmp_path, shelf):
    campaign, path = Campaign.create(tmp_path / "c", **shelf), tmp_path / "new.eln"
    campaign.export(path)
    assert b"No batch" in zipfile.ZipFile(io.BytesIO(path.read_bytes())).read("new/write-up/methods.md")
    with pytest.raises(GlassloopError, match="--overwrite"):
        campaign.export(path)


def test_the_crate_has_what_sampledb_and_elabftw_read(tmp_path):
    campaign = campaign_with(tmp_path / "c", HARDNESS)
    imported(campaign, "sample,formula,diameter,XRD,hardness,date\nA,Cu50Zr50,2,AM,>500,2026-03-14\n")
    campaign.export(tmp_path / "x.eln")
    graph = json.loads(zipfile.ZipFile(tmp_path / "x.eln").read("x/ro-crate-metadata.json"))["@graph"]
    nodes = {node["@id"]: node for node in graph}
    assert nodes["ro-crate-metadata.json"]["version"] and [] not in [node.get("hasPart") for node in graph]
    for one in (nodes[part["@id"]] for part in nodes["./"]["hasPart"]):
        assert nodes[one["author"]["@id"]]["@type"] == "Person"
        assert one["genre"] == "experiment" and one["description"] and "text" not in one
    variables = [nodes[each["@id"]] for each in nodes["./A/"]["variableMeasured"]]
    assert nodes["./A/"]["temporal"] == "2026-03-14"
    assert {(one["value"], one.get("unitText")) for one in variables} >= {(2, "mm"), (">500", "HV")}


def test_a_label_stays_text_in_markdown(tmp_path):
    label = "![H](http://x/a.png) *v*"
    campaign = campaign_with(
        tmp_path / "c", f'{HARDNESS}label = "{label}"\n[objective]\nmaximise = "hardness_hv"\n'
    )
    with campaign._workspace.log() as log:
        log.add_round(
            revision=0,
            settings=campaign._workspace.settings_text(),
            seed=0,
            versions={},
            summary={},
            proposals=[Proposal("Cu50Zr50", "cast", 2, [], "Made up.", {"hardness_hv": 500})],
        )
    imported(campaign, "sample,diameter,XRD,hardness\nR1-01,2,AM,520\n")
    campaign.export(tmp_path / "x.eln")
    for name in ("methods.md", "figures.md"):
        markdown = zipfile.ZipFile(tmp_path / "x.eln").read(f"x/write-up/{name}").decode()
        page = MarkdownIt().render(markdown)
        assert label in page and "<img" not in page and "<em" not in page
