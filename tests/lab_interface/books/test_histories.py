"""Random histories of edits to a book. After each import, the log must say what the book says."""

import random
from collections import Counter

import pytest

from db.checking import check_log
from glasschem.systems import ALLOY
from lab_interface.tables.exporting import export_bytes
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import TableError
from lab_interface.tables.sheets import Upload
from tests.declaring import HARDNESS, campaign_with, imported
from tests.lab_interface.tables.books import as_csv, logged, saved, workbook

HEADERS = {
    "sample": ["sample", "Sample ID"],
    "specimen": ["Specimen"],
    "formula": ["formula", "Alloy"],
    "diameter_mm": ["diameter_mm", "Rod dia. (mm)"],
    "structure": ["structure", "XRD"],
    "tg_k": ["tg_k", "Tg (K)"],
    "date": ["Date", "Datum"],
    "operator": ["Operator", "Who"],
    "notes": ["Notes", "Comments"],
}
OPTIONAL = ("sample", "specimen", "date", "operator", "notes")


class Book:
    """Made-up rods, with few enough values that rows often look alike."""

    def __init__(self, rng, columns):
        self.rng, self.columns, self.names = rng, columns, iter(range(1, 1000))
        self.headers = {name: choices[0] for name, choices in HEADERS.items()}
        self.rows, self.mends = [], []
        for _ in range(rng.randint(6, 10)):
            self.add()

    def value(self, name):
        rng = self.rng
        zr = rng.randint(40, 60)
        return {
            "sample": f"M{next(self.names)}" if name == "sample" else "",
            "specimen": f"rod {next(self.names)}" if name == "specimen" else "",
            "formula": f"Zr{zr}Cu{90 - zr}Al10",
            "diameter_mm": rng.choice([2, 3, 5, 30]),
            "structure": rng.choice(["amorphous", "crystalline", "partial", ""]),
            "tg_k": rng.choice(["", rng.randint(650, 750)]),
            "date": f"2026-03-{rng.randint(10, 20)}",
            "operator": rng.choice(["AB", "CD"]),
            "notes": rng.choice(["", "", "shiny", "dull"]),
        }[name]

    def add(self):
        row = {name: self.value(name) for name in HEADERS}
        if self.rows and self.rng.random() < 0.4:  # another rod of one melt, or a replicate
            like = self.rng.choice(self.rows)
            row |= {
                name: like[name]
                for name in self.rng.choice([("sample", "formula"), set(HEADERS) - {"specimen"}])
            }
        self.rows.insert(self.rng.choice([len(self.rows), self.rng.randint(0, len(self.rows))]), row)

    def mend(self):
        row, name = self.rng.choice(self.rows), self.rng.choice(self.columns)
        whole_sample = name == "formula" or (name == "sample" and self.rng.random() < 0.5)
        rows = [one for one in self.rows if one["sample"] == row["sample"]] if whole_sample else [row]
        self.mends = [(one, name, one[name]) for one in rows]
        value = self.value(name)
        for one in rows:
            one[name] = value

    def move(self):
        """A rod was written under the wrong sample."""
        row, other = self.rng.sample(self.rows, 2)
        row |= {name: other[name] for name in ("sample", "formula")}

    def put_back(self):
        for row, name, value in self.mends:
            row[name] = value

    def delete(self):
        if len(self.rows) > 6:
            self.rows.pop(self.rng.randrange(len(self.rows)))

    def sort(self):
        self.rng.shuffle(self.rows)

    def toggle_column(self):
        name = self.rng.choice(OPTIONAL)
        self.columns = [one for one in HEADERS if (one in self.columns) != (one == name)]

    def rename_header(self):
        name = self.rng.choice(self.columns)
        self.headers[name] = self.rng.choice(HEADERS[name])

    def edit(self):
        edits = [self.mend] * 5 + [
            self.put_back,
            self.add,
            self.delete,
            self.sort,
            self.toggle_column,
            self.rename_header,
        ]
        edit = self.rng.choice(edits)
        edit()
        if edit != self.mend:
            self.mends = []

    def cells(self):
        rows = [self.headers, *self.rows]
        return [[str(row[name]) for name in self.columns] for row in rows]

    def file(self):
        return as_csv(self.cells())

    def says(self, rows):
        return Counter(
            tuple(
                ALLOY.parse(row[name]).key if name == "formula" else row[name] or None
                for name in self.columns
            )
            for row in rows
        )


def follow(campaign, seed, columns, edits_at_once):
    """Returns how many of the imports asked a question."""
    book, asked = Book(random.Random(seed), columns), 0
    with campaign.log() as log:
        for step in range(12):
            try:
                report = import_table(campaign, book.file(), TableOptions(withdraw=step % 4 == 3))
            except TableError as error:
                assert {problem.option for problem in error.problems} == {"changed"}, f"{seed}: {error}"
                report, asked = import_table(campaign, book.file(), TableOptions(changed="mend")), asked + 1
            gone = {entry.number for entry in report.gone}
            logged = [
                entry.values() | {"tg_k": entry.filled.get(HEADERS["tg_k"][0])}
                for entry in log.entries()
                if entry.number not in gone
            ]
            assert book.says(logged) == book.says(book.rows), f"seed {seed}, step {step}"
            again = import_table(campaign, book.file(), dry_run=True)
            assert (again.added, again.updated) == (0, 0), f"seed {seed}, step {step}"
            size = len(book.rows)
            for _ in range(edits_at_once):
                book.edit()
            if edits_at_once == 1:  # only a row that was deleted is gone
                after = import_table(campaign, book.file(), dry_run=True)
                still_gone = len(gone) * (not report.withdrawn)
                assert len(after.gone) <= still_gone + max(size - len(book.rows), 0), (
                    f"seed {seed}, step {step}"
                )
        assert check_log(log) == []
    return asked


STARTS = {
    "ids and dates": ["sample", "formula", "diameter_mm", "structure", "tg_k", "date"],
    "ids": ["sample", "formula", "diameter_mm", "structure", "tg_k"],
    "dates": ["formula", "diameter_mm", "structure", "tg_k", "date"],
    "neither": ["formula", "diameter_mm", "structure"],
}


@pytest.mark.parametrize("start", STARTS)
def test_the_log_follows_each_edit_and_asks_nothing(start, new_campaign):
    assert [follow(new_campaign(), seed, STARTS[start], 1) for seed in range(10)] == [0] * 10


@pytest.mark.parametrize("start", STARTS)
def test_the_log_follows_several_edits_at_once_and_seldom_asks(start, new_campaign):
    assert sum(follow(new_campaign(), seed, STARTS[start], 3) for seed in range(10)) <= 6


@pytest.mark.parametrize("start", ["ids and dates", "ids", "dates"])
def test_the_log_follows_a_declared_property_as_it_does_tg(start, tmp_path, monkeypatch):
    monkeypatch.setitem(HEADERS, "tg_k", ["hardness_hv", "Hardness (HV)"])
    campaigns = (campaign_with(tmp_path / str(seed), HARDNESS)._workspace for seed in range(10))
    assert [follow(campaign, seed, STARTS[start], 1) for seed, campaign in enumerate(campaigns)] == [0] * 10


@pytest.mark.parametrize(("old", "new"), [("M3", "M19"), ("Zr53Cu37", "Zr50Cu40")])
def test_a_mend_in_every_row_leaves_it_the_same_book(old, new, tmp_path):
    campaign = campaign_with(tmp_path, "")
    rods = [f"M3,Zr53Cu37Al10,{size},am,{tg}\n" for size, tg in ((2, 667), (3, 679), (5, 662))]
    book = "".join(["sample,formula,diameter,structure,tg_k\n", *rods])
    imported(campaign, book + "M1,Cu50Zr50,2,partial,")
    report = imported(campaign, book.replace(old, new))
    assert (report.added, report.updated, [entry.sample for entry in report.gone]) == (0, 3, ["M1"])


def history(seed, ours, theirs):
    """Two sheets of a workbook are edited, imported and undone; then exchanged with a campaign in GPa."""
    rng, workspace = random.Random(seed), ours._workspace
    sheets = {name: Book(rng, STARTS["ids and dates"]) for name in ("2025", "2026")}
    sheets["2026"].rows = [row | {"sample": f"{row['sample']}'"} for row in sheets["2026"].rows]
    sheets["2026"].names = iter(range(1000, 2000))
    # The reference alloy is cast every year, to the same effect.
    reference = sheets["2025"].rows[0] | {"sample": "REF", "formula": "Zr65Cu25Al10"}
    for book in sheets.values():
        book.rows.append(dict(reference))

    def take(name, **options):
        file = saved(workbook(**{key: book.cells() for key, book in sheets.items()}), "book.xlsx")
        return import_table(workspace, file, TableOptions(sheet=name, withdraw=True, **options))

    def standing():
        return {entry.specimen: entry.values() for entry in logged(workspace)}

    take("2025")
    take("2026", changed="new")
    for step in range(6):
        name, before = rng.choice(list(sheets)), standing()
        book = sheets[name]
        book.rows.remove(reference)
        rng.choice([book.move, book.move, book.add, book.delete, book.mend])()
        book.rows.append(dict(reference))
        report = take(name)
        if report.number and rng.random() < 0.5:
            after = standing()
            ours.undo_import()
            assert standing() == before, f"seed {seed}, step {step}"
            take(name)
            assert report.updated or standing() == after, f"seed {seed}, step {step}"
        rows = [entry | {"tg_k": entry["measured"].get("hardness_hv")} for entry in standing().values()]
        assert book.says(rows) == book.says([row for one in sheets.values() for row in one.rows])
    before = standing()
    for source, target in ((ours, theirs), (theirs, ours), (ours, theirs)):
        report = import_table(target._workspace, Upload("export.csv", export_bytes(source._workspace)))
    assert (standing(), report.already_known) == (before, len(before))
    with workspace.log() as log:
        assert check_log(log) == []


@pytest.mark.parametrize("seed", range(4))
def test_the_log_follows_several_sheets_through_moves_undoing_and_exchanges(seed, tmp_path, monkeypatch):
    monkeypatch.setitem(HEADERS, "tg_k", ["Hardness (HV)"])
    history(
        seed,
        campaign_with(tmp_path / "a", HARDNESS),
        campaign_with(tmp_path / "b", HARDNESS.replace("HV", "GPa")),
    )
