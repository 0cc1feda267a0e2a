"""The names that labs give to columns, and the words that they write in them, besides the schema's."""

from glasschem.schema.numbers import number_readings
from glasschem.schema.schema import SHARED
from glasschem.schema.spelling import Cell, plain, squash


def as_word(cell: Cell) -> str:
    """A cell as a key to the words below. pandas writes 1.0 for the 1 in a column with gaps."""
    text = plain(cell)
    readings = number_readings(text)
    return f"{readings[-1]:g}" if readings else squash(text)


def _meanings(**spellings: str) -> dict[str, str]:
    return {squash(word): meaning for meaning, words in spellings.items() for word in words.split()}


# Headers that mean one thing. Each field's own name is one, with or without its unit.
HEADERS = _meanings(
    sample="sample samples sample_id sample_name sample_no sample_number sample_code sample_label alloy_id "
    "glass_id ingot_id melt_id probe 样品 样品编号 样品号",
    specimen="specimen specimen_id specimen_no specimen_name 试样编号",
    formula="formula composition compositions nominal_composition alloy_composition glass_composition "
    "chemical_formula chemical_composition alloy_formula zusammensetzung 成分 合金成分 化学式",
    basis="basis composition_basis composition_unit",
    process="process verfahren 工艺",
    outcome="outcome",
    structure="structure xrd_result xrd_structure struktur 结构",
    dmax_low_mm="dmax_low dmax_at_least",
    dmax_high_mm="dmax_high dmax_at_most",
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
    structure="xrd result results phase phases state microstructure amorphous is_amorphous is_glass "
    "class quench_outcome ergebnis 结果",
    outcome="status",
    failed="failed",
    edx="edx eds edx_composition eds_composition",
    basis="unit units percent wt_at at_wt wt_mol mol_wt",
    date="day when cast_date date_cast melt_date date_made timestamp",
    operator="who by user person initials made_by cast_by",
)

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
_PROCESSES = {
    squash(word): name
    for name, one in SHARED.processes.items()
    for word in (name, one.label, one.piece, *one.also_called)
}
_CASTING_METHODS, _MELT_METHODS = SHARED["casting_method"].words, SHARED["melt_method"].words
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
