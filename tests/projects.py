"""Three projects as users pose them, each with a made-up truth and what its proposals must keep to."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from glasschem.literature import bundled
from glasschem.systems import ALLOY


@dataclass(frozen=True)
class Project:
    shelf: str
    # (section, name, unit) of each declaration, and the rest of campaign.toml.
    declared: tuple
    settings: str
    # From a composition's at% and its proposal: the values by column.
    truth: Callable
    keeps: Callable
    best: str

    @property
    def text(self):
        tables = (f'[{section}.{name}]\nunit = "{unit}"\n' for section, name, unit in self.declared)
        return "\n".join([self.rest, *tables])

    @property
    def rest(self):
        return f"batch_size = 6\n[space]\nelements = {self.shelf.split(',')}\n{self.settings}"

    def measure(self, proposal):
        return self.truth(ALLOY.parse(proposal["formula"]).as_dict(), proposal)

    def check(self, proposals):
        for row in proposals:
            assert self.keeps(ALLOY.parse(row["formula"]).as_dict(), row), row


def _magnet(at, proposal):
    coercivity = 3 * math.exp(((proposal["anneal_k"] - 640) / 70) ** 2 + 0.04 * at.get("Co", 0))
    saturation = 0.045 * (at["Fe"] + 0.8 * at.get("Co", 0)) - 2 - 0.02 * at.get("Nb", 0)
    return {"saturation_t": round(saturation, 3), "coercivity_a_m": round(coercivity, 2)}


def _is_new_and_high_entropy(at, proposal):
    entropy = -sum(each / 100 * math.log(each / 100) for each in at.values())
    distance = (
        ALLOY.blends([proposal["formula"]])
        .distances(ALLOY.blends(bundled.literature(ALLOY)["formula"]))
        .min()
    )
    return entropy >= 1.5 and distance >= 10 - 1e-6


_HARDNESS = {"Ti": 5, "Zr": 4, "Hf": 5.5, "Cu": 5.5, "Ni": 7, "Co": 8, "Al": 6}
PROJECTS = {
    "implant": Project(
        "Ti,Zr,Cu,Pd,Sn,Nb,Si",
        (("properties", "modulus", "GPa"),),
        "ranges = { Ti = [40, 70] }\n"
        '[objective]\nminimise = "modulus_gpa"\n[limits]\ndmax_mm = { min = 3 }\n',
        lambda at, _: {
            "modulus_gpa": round(105 - 0.7 * at.get("Zr", 0) - 0.5 * at.get("Sn", 0) + at.get("Si", 0), 1)
        },
        lambda at, row: at["Ti"] >= 40 and row["mould_mm"] == 3 and list(row["needs"]) == ["modulus_gpa"],
        "modulus",
    ),
    "magnet": Project(
        "Fe,Co,Si,B,P,Nb",
        (
            ("properties", "saturation", "T"),
            ("properties", "coercivity", "A/m"),
            ("conditions", "anneal", "K"),
        ),
        "ranges = { Fe = [65, 88], anneal = [500, 750] }\n[lab]\nmoulds_mm = []\n"
        '[objective]\nmaximise = "saturation_t"\n[limits]\ncoercivity_a_m = { max = 10 }\n',
        _magnet,
        lambda at, row: row["process"] == "melt_spin" and 500 <= row["anneal_k"] <= 750,
        "with anneal",
    ),
    "high-entropy": Project(
        ",".join(_HARDNESS),
        (("properties", "hardness", "HV"),),
        'min_entropy = 1.5\nmin_distance = 10\n[objective]\nmaximise = "hardness_hv"\n',
        lambda at, _: {"hardness_hv": round(sum(_HARDNESS[name] * each for name, each in at.items()))},
        _is_new_and_high_entropy,
        "hardness",
    ),
}
