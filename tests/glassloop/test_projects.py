"""Each project from `init` to a third batch, by commands alone. The results are made up."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from glassloop.cli.main import main
from tests.projects import PROJECTS


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_runs_to_a_third_batch(name, tmp_path):
    project, folder = PROJECTS[name], tmp_path / name

    def run(*arguments):
        done = CliRunner().invoke(main, ["-C", str(folder), *map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    run("init", folder, "--elements", project.shelf)
    (folder / "campaign.toml").write_text(project.text)
    batches = [run("propose", "--json")]
    for _ in range(2):
        for row in batches[-1]:
            making = ["cast", "--diameter", row["mould_mm"]] if row["mould_mm"] else ["spin"]
            run("record", *making, row["sample"], "--structure", "amorphous")
        assert all(row["state"] == "to_measure" for row in run("status", "--json")["waiting"])
        for row in batches[-1]:
            for column, value in project.measure(row).items():
                said = run("record", column.split("_")[0], row["sample"], "--value", value)
                assert name != "magnet" or f"anneal {row['anneal_k']:g} K" in said
        assert not run("status", "--json")["waiting"]
        batches.append(run("propose", "--json"))

    first, _, third = batches
    project.check(row for batch in batches for row in batch)
    assert all("spreads out" in row["reason"] and "measured yet" in row["reason"] for row in first)
    assert not any("spreads out" in row["reason"] for row in third)
    assert project.best in run("status", "--json")["best"]["shown"]
    aim, sense = next(iter(project.measure(first[0]))), -1 if name == "implant" else 1
    before, after = (np.mean([project.measure(row)[aim] for row in batch]) for batch in (first, third))
    assert sense * after > sense * before
    low, high = (aim.replace("_", side, 1) for side in ("_low_", "_high_"))
    assert sum(row[low] <= project.measure(row)[aim] <= row[high] for row in third) >= 4
    if name == "magnet":
        assert np.median([project.measure(row)["coercivity_a_m"] for row in third]) < 10
