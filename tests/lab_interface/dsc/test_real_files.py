import pytest

from benchmarks.dsc import compare_references, read_real_files


@pytest.fixture(scope="module")
def files(shared_data):
    return read_real_files(shared_data)


def test_every_file_is_read_with_its_points_and_range_but_the_mangled_one(files):
    assert len(files) >= 18
    assert [name for name, file in files.items() if not file.as_listed] == []


def test_reference_temperatures_are_met_within_2_k(files):
    for _, _, reference_k, found_k in compare_references(files):
        assert found_k == pytest.approx(reference_k, abs=2)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("netzsch_Tg_exodown_comma.csv", ["tg_k"]),
        ("netzsch404_Ti_uV.csv", []),
        ("mettler_stare_report_3curves.txt", []),
        ("netzsch_cooling_only.txt", []),
        ("ta_ua_eicosane.txt", ["tm_k", "tl_k"]),
        ("ta_trios_PTFE.csv", ["tm_k", "tl_k"]),
    ],
)
def test_a_known_sample_shows_only_its_own_transitions(files, name, shown):
    assert [key for key in ("tg_k", "tx_k", "tm_k", "tl_k") if files[name].summary[key]] == shown
