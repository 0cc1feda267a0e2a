"""The guards, tried on an app in this process: nothing here opens a socket."""

import mimetypes
from urllib.parse import unquote

import pytest

from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from lab_interface.entries.recording import add_sample
from lab_interface.web.security import MAX_REQUEST_BYTES
from tests.lab_interface.web.people import Page, Person, add_batch, change_settings, entries
from tests.lab_interface.xrd.synthetic import scan_file

MARKUP = "<i>\"'</script>{{7*7}}"
MELT = "/sample/record?id=R1-01&form=melt"


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:8000", 200), ("[::1]:8000", 200), ("lab.example", 400), ("localhost.example:8000", 400)],
)
def test_without_a_password_only_loopback_names_are_answered(person, host, status):
    assert person.client.get("/samples", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Origin": ""},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_form_from_another_site_changes_nothing(person, workspace, headers):
    assert person.client.post(MELT, data={"mass_in_g": 10}, headers=headers).status_code == 403
    assert not entries(workspace)
    assert person.client.post(MELT, data={"mass_in_g": 10}).status_code == 200


def test_another_address_needs_a_password_on_every_page(workspace):
    with pytest.raises(GlassloopError, match="needs a password"):
        Person(workspace, host="0.0.0.0")
    client = Person(workspace, host="0.0.0.0", password="crucible").client
    for path in ("/", "/export.csv", "/static/app.js"):
        assert client.get(path).status_code == 401
        assert client.get(path, auth=("me", "crucibles")).status_code == 401
        assert client.get(path, auth=("me", "crucible"), headers={"Host": "furnace-pc"}).status_code == 200
    assert client.post(MELT, data={"mass_in_g": 10}).status_code == 401
    assert not entries(workspace)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_any_user_name_will_do(workspace, encoding):
    client = Person(workspace, password="a:b").client
    assert client.get("/samples", auth=("Jürgen".encode(encoding), b"a:b")).status_code == 200
    assert client.get("/samples", headers={"Authorization": "Basic a"}).status_code == 401


def test_scripts_keep_their_type_whatever_the_registry_says(workspace):
    mimetypes.add_type("text/plain", ".js")
    assert "text/javascript" in Person(workspace).client.get("/static/app.js").headers["content-type"]


def test_an_upload_past_the_limit_is_refused_unread(person):
    def body():
        pytest.fail("the body was read")
        yield b""

    too_long = {"Content-Length": str(MAX_REQUEST_BYTES + 1)}
    answer = person.client.post("/tables", content=body(), headers=too_long)
    assert (answer.status_code, answer.text) == (413, "The upload is larger than the limit of 50 MB.")
    assert person.client.post("/tables", content=body()).status_code == 411


def test_users_text_stays_text_in_pages_plots_and_the_report(tmp_path):
    workspace = Workspace.create(tmp_path / "炉 & co", ["Zr", "Cu", "Al"], literature=None)
    change_settings(workspace, 'maximise = "dmax_mm"', 'maximise = ["dmax_mm", "cost_usd_kg"]')
    change_settings(workspace, 'title = ""', f"title = '''{MARKUP}'''")
    add_batch(workspace, ["Zr50Cu40Al10"])
    with workspace.log() as log:
        add_sample(log, MARKUP, "Zr60Cu30Al10")
        log.add_notice(MARKUP, MARKUP)
    person = Person(workspace)
    pages = [
        person.record(MARKUP, "cast", diameter_mm=2, structure="amorphous", notes=MARKUP, operator=MARKUP),
        person.record(MARKUP, "melt", mass_in_g=MARKUP),
        person.upload(MARKUP, "xrd", "<i>.xy", scan_file()),
        person.send(
            person.open("/tables").form("/tables"), ("<i>.csv", b"formula,tg_k,<i>\nZr50Cu50,680,<i>\n")
        ),
        person.open("/weigh-out", sample=MARKUP),
        person.open("/predict", formula=MARKUP),
        person.open("/maps", left=MARKUP, right="Cu", top="Al"),
        person.open("/samples", q=MARKUP),
        *map(person.open, ["/", "/report", "/entries/1", "/settings"]),
    ]
    for page in pages:
        assert MARKUP in page.text
        assert "i" not in page.tags
    plots = str([page.plots for page in (*pages, person.open("/files/1/plot"))])
    assert "&lt;i&gt;.xy" in plots
    assert "&lt;/script&gt;" in plots
    assert "<i>" not in plots


def test_a_download_is_saved_under_its_own_name_and_never_shown(person, workspace):
    name = '样品 "7"; a=b\nc.html'
    with workspace.log() as log:
        log.add_suggestion("xrd", "R1-01", None, name, b"<p>", options={}, suggested={}, summary={})
    headers = person.client.get("/files/1/raw").headers
    kind, _, encoded = headers["content-disposition"].partition("; filename*=UTF-8''")
    assert (kind, unquote(encoded)) == ("attachment", name)
    assert not set(encoded) & set('"; \n')
    assert (headers["content-type"], headers["x-content-type-options"]) == (
        "application/octet-stream",
        "nosniff",
    )


def test_a_missing_log_is_explained(person, workspace):
    workspace.log_path.unlink()
    assert "There is no log" in Page(person.client.get("/samples")).text
