"""What the tests of the log share."""

import csv
from pathlib import Path

from db.entries import Entry
from db.rounds import Proposal
from lab_interface.entries.entry_text import read_fields

ZR = "Zr50Cu40Al10"
DATA = Path(__file__).parent.parent / "data"


def lab_book():
    with (DATA / "lab-book.csv").open(encoding="utf-8", newline="") as file:
        return [Entry(**read_fields(row)) for row in csv.DictReader(file)]


def rod(sample="A", diameter_mm=3, structure="amorphous", **more):
    return Entry(**{"formula": ZR, **more}, sample=sample, diameter_mm=diameter_mm, structure=structure)


def exported(log):
    return [Entry(**entry.values()) for entry in log.entries()]


def propose(log, *formulas, needs=(), predictions=None):
    proposals = [
        Proposal(text, "cast", 3, needs, "why not", predictions or {"dmax_mm": 4.5})
        for text in formulas or [ZR]
    ]
    return log.add_round(
        revision=log.revision(), settings="", seed=0, versions={}, summary={}, proposals=proposals
    )


def add(log, entries, source=None):
    """Write entries as they are, with none of the checks that users' input gets."""
    with log.transaction():
        placer = log.placer()
        placer.reserve(entries)
        for entry in entries:
            placer.add(entry, source)
        return log.carry_out(placer.plan)
