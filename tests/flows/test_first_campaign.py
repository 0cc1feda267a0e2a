"""From `init` to a second batch, as real processes and with made-up results. These also run on Windows."""

import json

from agent.workspace import Workspace
from tests.flows.campaigns import count_rounds, set_cron
from tests.flows.commands import serving, wait_for
from tests.lab_interface.dsc.synthetic import glass_file
from tests.lab_interface.web.people import Person
from tests.lab_interface.xrd.synthetic import scan_file

NOTE = "~2 mm of the tip lost, at 5% of $HOME or %PATH%; see *.toml"
PASSWORD = "~open$$sesame*"


def start(user):
    folder = user.home / "Müller's rods"
    done = user.run("init", folder, "--elements", "Zr,Cu,Al", "--literature", "none")
    assert done.returncode == 0, done.stderr
    return Workspace.open(folder)


def test_by_commands(user):
    workspace = start(user)
    user.env["PYTHONIOENCODING"] = "cp1252"  # as a pipe has on Windows

    def run(*arguments):
        done = user.run("-C", workspace.folder, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    (user.home / "scan.xy").write_bytes(scan_file())
    (user.home / "run.csv").write_bytes(glass_file())
    assert "2θ" in run("xrd", "scan.xy")
    assert "R1-01" in run("propose", "-n", 1)
    run("record", "cast", "R1-01", "--diameter", 3, "--notes", NOTE)
    run("record", "xrd", "R1-01", "--file", "scan.xy", "--accept")
    run("record", "dsc", "R1-01", "--file", "run.csv", "--accept")
    assert [row["sample"] for row in json.loads(run("run", "-n", 2, "--json"))["batch"]] == ["R2-01", "R2-02"]
    with workspace.log() as log:
        assert log.entry(1).notes == NOTE
    assert len(list((workspace.folder / "backups").glob("daily-*.db"))) == 1


def test_by_the_web_app_with_a_home_that_cannot_be_written(user):
    workspace = start(user)
    set_cron(workspace, "")
    user.env["GLASSLOOP_CACHE"] = str(user.home / ".env" / "cache")  # no folder can be made in a file
    with serving(user, workspace, "--password", PASSWORD) as up:
        up.web.auth, up.web.follow_redirects = ("Jürgen", PASSWORD), True
        up.web.headers["Origin"] = str(up.web.base_url)

        def next_batch(number):
            assert up.web.post("/round").status_code == 200
            wait_for(lambda: count_rounds(workspace) == number and not up.web.get("/round").json()["running"])
            assert f"R{number}-01" in up.web.get("/batch").text

        assert up.web.get("/static/app.js").headers["content-type"].startswith("text/javascript")
        next_batch(1)
        person = Person(workspace)
        person.client = up.web
        person.record("R1-01", "cast", diameter_mm=3, notes=NOTE)
        for number, kind, data in ((1, "xrd", scan_file()), (2, "dsc", glass_file())):
            form = person.upload("R1-01", kind, "export.txt", data).form(f"/files/{number}")
            assert "Recorded" in person.send(form, action="accept").text
        person.send(person.open("/batch").form("/batch/cancel"), who="AB")
        next_batch(2)
    user.assert_no_orphans()
    assert len(list((workspace.folder / "backups").glob("daily-*.db"))) == 1
