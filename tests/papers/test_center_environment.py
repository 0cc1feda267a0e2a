import numpy as np
import pandas as pd
import pytest
from ase import Atoms
from ase.build import bulk

from glasschem.errors import GlassloopError
from papers.sites.center_environment import FEATURES, center_environment
from papers.sites.table_validation import validate_table

SHARED_SITE_CIF = """data_x
_cell_length_a 3.0
_cell_length_b 3.0
_cell_length_c 3.0
_cell_angle_alpha 90
_cell_angle_beta 90
_cell_angle_gamma 90
_symmetry_space_group_name_H-M 'P m -3 m'
loop_
_atom_site_label
_atom_site_type_symbol
_atom_site_fract_x
_atom_site_fract_y
_atom_site_fract_z
_atom_site_occupancy
Al1 Al 0 0 0 1
Fe1 Fe 0.5 0.5 0.5 0.75
Ni1 Ni 0.5 0.5 0.5 0.25
"""


def test_the_environment_is_weighted_by_inverse_distance():
    table = center_environment(bulk("NiAl", "cesiumchloride", a=3.0), cutoff_a=3.0)
    near, far = 8 / (1.5 * np.sqrt(3)), 6 / 3.0
    assert table.loc[0, ["site", "element", "neighbours", "center_number"]].tolist() == [1, "Ni", 14, 28]
    assert table.loc[0, "environment_number"] == pytest.approx((13 * near + 28 * far) / (near + far))
    assert table[list(FEATURES)].notna().sum(axis=1).tolist() == [40, 40]


@pytest.mark.parametrize(("name", "kind"), [("a.cif", "cif"), ("POSCAR", "vasp"), ("odd@name.txt", "cif")])
def test_a_supercell_in_a_file_gives_the_same_features(tmp_path, name, kind):
    cell = bulk("NiAl", "cesiumchloride", a=2.88)
    cell.repeat(2).write(tmp_path / name, format=kind)
    table = center_environment(tmp_path / name)[list(FEATURES)]
    assert table.to_numpy() == pytest.approx(np.tile(center_environment(cell)[list(FEATURES)], (8, 1)))


def test_a_shared_site_counts_each_element_by_its_occupancy(tmp_path):
    (tmp_path / "a.cif").write_text(SHARED_SITE_CIF)
    table = center_environment(tmp_path / "a.cif", cutoff_a=2.7)
    assert table["center_number"].tolist() == pytest.approx([13, 26.5])
    assert table["environment_number"].tolist() == pytest.approx([26.5, 13])


def test_the_cutoff_and_the_elements_are_checked():
    with pytest.raises(GlassloopError, match="at most 12"):
        center_environment(bulk("Nb"), cutoff_a=400)
    with pytest.raises(GlassloopError, match="element X"):
        center_environment(Atoms("X", cell=[3, 3, 3], pbc=True))


@pytest.fixture
def twins():
    """Synthetic rows in identical pairs: `trend` follows a feature, and `noise` can only be looked up."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((30, 3)), columns=["center_mass", "environment_mass_2", "noise"])
    table = table.assign(trend=2 * table["center_mass"], copy=table["noise"], pair=range(30))
    return pd.concat([table, table])


def test_a_trend_is_learnt_and_groups_stay_whole(twins):
    retyped = {"center_mass": "Center Mass", "trend": "TREND"}
    result = validate_table(twins.astype(str).rename(columns=retyped), "trend", group="pair", folds=3)
    assert result.scores()["mae"] < result.scores()["baseline_mae"] / 5
    assert (result.predictions.groupby("group")["fold"].nunique() == 1).all()


def test_neither_twins_nor_other_columns_give_the_answer_away(twins):
    result = validate_table(twins, "noise", folds=3)
    assert result.features == ("center_mass", "environment_mass_2")
    assert result.scores()["r2"] < 0.3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.rename(columns={"trend": "trends"}), "Did you mean 'trends'"),
        (lambda table: table.assign(trend="high"), "Data row 1, column trend: 'high'"),
        (lambda table: table.assign(center_mass=np.inf), "'inf' is not a usable number"),
        (lambda table: table.assign(pair=""), "Data row 1 has no pair"),
        (lambda table: table.assign(pair="a"), "of 1 groups"),
        (lambda table: table[["trend", "pair"]], "glassloop sites"),
        (lambda table: table.head(4), "at least 10"),
    ],
)
def test_bad_tables_are_refused(twins, change, cause):
    with pytest.raises(GlassloopError, match=cause):
        validate_table(change(twins), "trend", group="pair")


def test_an_oxide_crystal_lacks_only_what_is_unknown_of_oxygen():
    table = center_environment(bulk("MgO", "rocksalt", a=4.21), cutoff_a=2.5)
    assert table["environment_number"].tolist() == pytest.approx([8, 12])
    assert list(table.columns[table.isna().any()]) == [
        "center_bulk_modulus_gpa",
        "environment_bulk_modulus_gpa",
    ]
