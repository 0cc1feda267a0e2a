"""The names that labs give to columns, and the words that they write in them."""

import re
import unicodedata

from db.fields import CHOICES
from lab_interface.tables import quantities as q
from lab_interface.tables.sheets import Cell
from lab_interface.tables.text import plain


def squash(text: str) -> str:
    """Only the letters and digits, without case or accents: `T_g`, `T g` and `TG` are all `tg`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text.casefold()))


def as_word(cell: Cell) -> str:
    """A cell as a key to the words below. pandas writes 1.0 for the 1 in a column with gaps."""
    text = plain(cell)
    readings = q.number_readings(text)
    return f"{readings[-1]:g}" if readings else squash(text)


def _pairs(firsts: str, seconds: str) -> str:
    """Each of some words with each of some others, in either order."""
    return " ".join(f"{a}_{b} {b}_{a} {b}_of_{a}" for a in firsts.split() for b in seconds.split())


def _meanings(**spellings: str) -> dict[str, str]:
    return {squash(word): meaning for meaning, words in spellings.items() for word in words.split()}


_DIAMETER = "diameter dia diam durchmesser diametre 直径"
_ROD = "rod rods bar cast_rod cast as_cast casting sample specimen"
_CRITICAL = "critical crit critical_casting critical_rod max maximum"
# Headers that mean one thing. Each field's own name is one, with or without its unit.
HEADERS = _meanings(
    sample="sample samples sample_id sample_name sample_no sample_number sample_code sample_label alloy_id "
    "glass_id ingot_id melt_id probe 样品 样品编号 样品号",
    specimen="specimen specimen_id specimen_no specimen_name 试样编号",
    formula="formula composition compositions nominal_composition alloy_composition glass_composition "
    "chemical_formula chemical_composition alloy_formula zusammensetzung 成分 合金成分 化学式",
    basis="basis composition_basis composition_unit",
    melt_method="melt_method melting_method",
    mass_in_g="mass_in weighed_mass mass_weighed mass_before weight_before charge_mass initial_mass",
    mass_out_g="mass_out mass_after weight_after final_mass",
    mass_loss_percent="mass_loss weight_loss",
    remelts="remelts n_remelts number_of_remelts",
    process="process verfahren 工艺",
    diameter_mm=f"{_DIAMETER} stabdurchmesser 棒径 {_pairs(_ROD, _DIAMETER)} {_pairs('rod', 'd ø φ')}",
    wheel_speed_m_s="wheel_speed roller_speed wheel_velocity",
    thickness_um="ribbon_thickness",
    melt_temperature_k="melt_temperature melt_temp furnace_temperature",
    hold_time_min="hold_time holding_time melt_time melting_time dwell_time",
    crucible="crucible tiegel 坩埚",
    outcome="outcome",
    structure="structure xrd_result xrd_structure struktur 结构",
    dmax_mm=f"dmax dcrit 临界直径 {_pairs(_CRITICAL, _DIAMETER)}",
    dmax_low_mm="dmax_low",
    dmax_high_mm="dmax_high",
    tg_k="tg tg_onset onset_tg glass_transition glass_transition_temperature glass_transition_temp "
    "glass_transition_tg 玻璃转变温度 玻璃化转变温度",
    tx_k="tx tx1 tx_onset onset_tx crystallisation_temperature crystallization_temperature "
    "crystallisation_onset crystallization_onset 晶化温度",
    tm_k="tm tm_onset solidus solidus_temperature tsolidus melting_point 熔点",
    tl_k="tl tliq tliquidus liquidus liquidus_temperature liquidus_temp 液相线温度",
    heating_rate_k_min="heating_rate dsc_heating_rate heizrate 升温速率",
    date="date datum fecha 日期",
    operator="operator bearbeiter 操作者 操作人 操作员",
    notes="notes note comment comments remark remarks observations bemerkung bemerkungen 备注",
    confirmed="confirmed",
)
# Headers that count only if no surer column has that meaning, and their cells read as it.
LOOSE_HEADERS = _meanings(
    alloy="alloy alloys glass material nominal comp legierung alliage 合金",
    sample="id name label code ingot 编号",
    process="method processing route form shape type technique preparation 制备方法",
    casting_method="casting_method casting_technique cast_method casting",
    diameter_mm=f"d ø φ rod size rod_size mould mold {_pairs('mould mold', f'{_DIAMETER} d ø φ size bore')}",
    structure="xrd result results phase phases state microstructure amorphous class quench_outcome "
    "ergebnis 结果",
    outcome="status",
    failed="failed",
    dmax_mm="dc gfa_mm",
    melt_temperature_k="temperature temp",
    hold_time_min="time",
    thickness_um="thickness",
    wheel_speed_m_s="speed",
    mass_in_g="mass",
    heating_rate_k_min="rate scan_rate",
    edx="edx eds edx_composition eds_composition",
    basis="unit units percent wt_at at_wt wt_mol mol_wt",
    date="day when cast_date date_cast melt_date date_made timestamp",
    operator="who by user person initials made_by cast_by",
)
QUANTITIES = {
    **dict.fromkeys(("tg_k", "tx_k", "tm_k", "tl_k", "melt_temperature_k"), q.TEMPERATURE),
    **dict.fromkeys(("diameter_mm", "dmax_mm", "dmax_low_mm", "dmax_high_mm"), q.LENGTH_MM),
    **dict.fromkeys(("mass_in_g", "mass_out_g"), q.MASS_G),
    "mass_loss_percent": q.PERCENT,
    "remelts": q.COUNT,
    "wheel_speed_m_s": q.SPEED_M_S,
    "thickness_um": q.LENGTH_UM,
    "hold_time_min": q.TIME_MIN,
    "heating_rate_k_min": q.RATE_K_MIN,
}

_STRUCTURES = _meanings(
    amorphous="amorphous am a amorph amorphe amorfo fully_amorphous xrd_amorphous x-ray_amorphous glass "
    "glassy fully_glassy clear_glass vitreous bmg 非晶 非晶态 玻璃",
    partial="partial ac am+cr cr+am a+c am+c partly partially partly_amorphous partially_amorphous "
    "partly_crystalline partially_crystalline partly_crystallised partially_crystallised partly_crystallized "
    "partially_crystallized amorphous+crystalline crystalline+amorphous semi-crystalline mixed composite "
    "teilkristallin 部分非晶 部分晶化 非晶+晶体",
    crystalline="crystalline cr c cryst crystal crystals crystallised crystallized fully_crystalline "
    "devitrified kristallin cristallin 晶体 晶态 晶化",
    phase_separated="phase_separated phase_separation separated ps 分相",
)
_OUTCOMES = _meanings(
    ok="ok okay good fine success successful",
    failed="failed fail failure melt_failed failed_melt not_melted unmelted 失败",
    oxidised="oxidised oxidized 氧化",
    not_filled="not_filled unfilled did_not_fill mould_not_filled mold_not_filled incomplete_fill misrun",
)
_PROCESSES = _meanings(
    cast="cast casting rod rods cast_rod copper_mould_casting copper_mold_casting 铸造 棒",
    melt_spin="melt_spin melt_spun melt_spinning spin spun spinning ribbon ribbons melt_spun_ribbon "
    "甩带 条带",
    quench="quench quenched quenching melt_quench melt_quenched melt_quenching 淬冷",
)
_CASTING = "cast casting cast_rod copper_mould_casting copper_mold_casting"
_CASTING_METHODS = _meanings(
    **{way: f"{way} {_pairs(way, _CASTING)}" for way in CHOICES["casting_method"]}
) | _meanings(suction="吸铸", injection="喷铸")
_MELT_METHODS = _meanings(
    arc="arc arc_melt arc_melted arc_melting 电弧熔炼",
    induction="induction induction_melt induction_melted induction_melting 感应熔炼",
    furnace="furnace",
)
YES_NO = {
    word: meaning == "yes"
    for word, meaning in _meanings(yes="yes y true 1 ja wahr 是", no="no n false 0 nein falsch 否").items()
}
BASES = _meanings(
    at="at atomic atom atpct atpercent atomic_percent atomic_fraction",
    mol="mol mole molar molpct molpercent mole_percent mole_fraction mol_fraction",
    wt="wt weight mass wtpct wtpercent weight_percent mass_percent mass_fraction weight_fraction gew ma",
)


def _for(field: str, words: dict[str, str]) -> dict[str, tuple[str, str]]:
    return {word: (field, meaning) for word, meaning in words.items()}


# For each column of words: the field and value that each word gives. The first choices are the column's own.
WORDS = {
    "structure": _for("structure", _STRUCTURES) | _for("outcome", _OUTCOMES),
    "outcome": _for("outcome", _OUTCOMES) | _for("structure", _STRUCTURES),
    "process": _for("process", _PROCESSES)
    | _for("melt_method", _MELT_METHODS)
    | _for("casting_method", _CASTING_METHODS),
    "casting_method": _for("casting_method", _CASTING_METHODS) | _for("process", _PROCESSES),
    "melt_method": _for("melt_method", _MELT_METHODS),
    "basis": _for("basis", BASES),
}
