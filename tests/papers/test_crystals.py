import numpy as np
import pytest
from ase.build import bulk

from glasschem.errors import GlassloopError
from papers.sites.center_environment import FEATURES, center_environment
from papers.sites.crystals import occupancies, parse_structure

NAME = "_symmetry_space_group_name_H-M"
OPERATIONS = "loop_\n_symmetry_equiv_pos_as_xyz\n'x, y, z'\n'1/2+X, 1/2+Y, 1/2+Z'"
CUBE, HEXAGON = (3.3, 3.3, 3.3, 90, 90, 90), (3.2, 3.2, 5.2, 90, 90, 120)
NIOBIUM, SILICON = bulk("Nb", a=3.3, cubic=True), bulk("Si", a=3.3, cubic=True)
POSCAR = "{}\n3.3\n1 0 0\n0 1 0\n0 0 1\n{}\nDirect\n0 0 0\n0.5 0.5 0.5\n"


def cif(symmetry, rows, cell=CUBE, columns="label"):
    names = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")
    first, *last = columns.split()
    loop = [f"_atom_site_{name}" for name in (first, "fract_x", "fract_y", "fract_z", *last)]
    sizes = [f"_cell_{name} {value}" for name, value in zip(names, cell, strict=True)]
    return "\n".join(["data_x", *sizes, symmetry, "loop_", *loop, rows])


@pytest.mark.parametrize(
    ("text", "crystal"),
    [
        (cif(f"{NAME} 'I m -3 m'", "Nb1 0 0 0"), NIOBIUM),
        (cif(f"{NAME} Im-3m", "nb1 0.0000(1) 1 -0").replace("\n", "\r\n"), NIOBIUM),
        (cif("_space_group_IT_number 229", "NB+5 0 0 0", columns="type_symbol"), NIOBIUM),
        (cif(OPERATIONS, "NbA 0 0 0 ?", columns="label occupancy"), NIOBIUM),
        (cif(f"{NAME} 'Im3m (old)'\n{OPERATIONS}", "Nb1 0 0 0\nNb2 .5 .5 .5\nNb3 1 0 0"), NIOBIUM),
        (cif("", "Nb1 0 0 0\nNb2 .5 .5 .5").replace("_cell_", "_cell.").replace("_site_", "_site."), NIOBIUM),
        (cif(f"{NAME} '(unknown)'\n_symmetry_Int_Tables_number 1", "Nb 0 0 0\nNb .5 .5 .5"), NIOBIUM),
        ("data_global\n_journal_year 1990\n" + cif(f"{NAME} Im-3m", "Nb 0 0 0"), NIOBIUM),
        (cif(f"{NAME} 'F d -3 m S'", "Si1 0 0 0"), SILICON),
        (cif(f"{NAME} 'F d -3 m :2'\n_space_group_IT_number 227", "Si1 .125 .125 .125"), SILICON),
        (cif(f"{NAME} P6_3/mmc", "Mg1 0.333 0.667 0.25", HEXAGON), bulk("Mg", a=3.2, c=5.2)),
        (cif(f"{NAME} R-3m", "Cu1 0 0 0", (2.5, 2.5, 2.5, 60, 60, 60)), bulk("Cu", a=2.5 * 2**0.5)),
        (
            POSCAR.format("", "Nb_sv/a1b2c3 ! species\n2 # atoms\nSelective dynamics").replace(
                "0 0 0\n0.5 0.5 0.5", "0 0 0 T T F\n0.5 0.5 0.5 F F F Nb\n\n0 0 0\n0 0 0"
            ),
            NIOBIUM,
        ),
        (POSCAR.format("BCC", "NB NB\n1 1").replace("3.3", "-35.937"), NIOBIUM),
        (POSCAR.format("Nb2", "2").replace("Direct", "cartesian").replace("\n", "\r"), NIOBIUM),
    ],
)
def test_ways_of_writing_a_crystal(text, crystal):
    read, expected = center_environment(parse_structure(text, "a"), 3.4), center_environment(crystal, 3.4)
    assert read["neighbours"].tolist() == expected["neighbours"].tolist()
    assert np.allclose(read[list(FEATURES)], expected[list(FEATURES)])


def test_every_row_on_a_site_counts():
    rows = "Fe2+ 0 0 0 0.3\nFe3+ 0 0 0 0.3\nNi .5 .5 .5 0.4"
    atoms = parse_structure(cif(OPERATIONS, rows, columns="type_symbol occupancy"), "a")
    assert list(atoms.symbols) == ["Fe", "Fe"]
    assert occupancies(atoms).to_dict("records") == [{"Fe": 0.6, "Ni": 0.4}] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cif(f"{NAME} Fd-3m", "Si1 .125 .125 .125"), "two origins"),
        (cif(f"{NAME} Pbnm\n_space_group_IT_number 62", "Fe1 0 0 0"), "Pbnm is not a standard one"),
        (cif(f"{NAME} Im-3m", "Nb1 0 0 0", HEXAGON), "for this cell"),
        (cif("_symmetry_space_group_name_Hall '-I 4 2 3'", "Nb1 0 0 0"), "no symmetry operations"),
        (cif("", "NB1 0 0 0"), "could be Nb or N"),
        (cif("", "Wat1 0 0 0"), "Wat1 does not name an element"),
        (cif("", "Nb1 0 0 0\nSi 1 .5 .5 .5"), "4 columns, but one of its rows"),
        (cif("", "Nb1 0 0 0\nTi1 0 0 0"), "occupancies"),
        (cif("", "Nb1 0 0 0 0.75\nTi1 0 0 0 0.75", columns="label occupancy"), "occupancies"),
        (cif("", "Nb1 0 0 0") + "\n" + cif("", "Nb1 0 0 0"), "2 structures"),
        (cif("", "Nb1 0 0 0").replace("_cell_length_b 3.3\n", ""), "cell's lengths"),
        (cif("", "Nb1 0 0 0\n" * 1001), "the limit is 1,000"),
        ("", "not a CIF, nor a whole POSCAR"),
        (POSCAR.format("BCC Nb", "2"), "names no elements"),
        (POSCAR.format("x", "Nb\n3"), "whole POSCAR"),
        (POSCAR.format("x", "Nb\n9999999999"), "the limit is 5,000"),
        (POSCAR.format("x", "Nb\n2").replace("0.5 0.5 0.5", "nan 0 0"), "not a number"),
        (POSCAR.format("x", "Nb\n2").replace("0.5 0.5 0.5", "1 0 0"), "0.00 Å apart"),
        (POSCAR.format("x", "Nb\n2").replace("3.3", "0.33"), "ångström"),
        (POSCAR.format("x", "Nb\n2").replace("3.3", "9"), "no neighbour within 4"),
    ],
    ids=lambda value: value[-24:],
)
def test_doubtful_and_bad_structures_are_refused(text, cause):
    with pytest.raises(GlassloopError, match=cause):
        center_environment(parse_structure(text, "a"))
