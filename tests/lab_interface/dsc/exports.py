"""A synthetic run written in the layout of each maker's text export."""

import numpy as np


def _rows(run, exo):
    """Minutes, °C and heat flow."""
    time_min = (run.temperature_k - run.temperature_k[0]) / run.rate_k_min
    flow = run.endothermic * (-1 if exo == "up" else 1)
    return np.column_stack([time_min, run.temperature_k - 273.15, flow])


def netzsch(run):
    head = ["#EXPORTTYPE:    ;DATA SINGLE", "#FORMAT:        ;NETZSCH5", "#SAMPLE MASS /mg:;12,5"]
    head += ["#EXO:           ;-1", "#RANGE:         ;200°C/20,0(K/min)/1000°C", ""]
    rows = [f"{x:.4f};{y:.6e};3,1".replace(".", ",") for _, x, y in _rows(run, "down")]
    return "\r\n".join([*head, "##Temp./°C;DSC/(mW/mg);Sensit./(uV/mW)", *rows]).encode("cp1252")


def mettler(run):
    def curve(name, unit, rows):
        head = ["Curve Name:", f"  {name}", "Curve Values:"]
        head.append("".join(f"{cell:>15}" for cell in ("Index", "t", "Ts", "Tr", "Value")))
        head.append("".join(f"{cell:>15}" for cell in ("", "[s]", "[°C]", "[°C]", unit)))
        body = [f"{n:15}{60 * t:15.1f}{x:15.3f}{x + 9:15.3f}{y:15.5f}" for n, (t, x, y) in enumerate(rows)]
        return [*head, *body, "", "Results:"]

    rows = _rows(run, "up")
    lines = curve("Sample Weight", "[mg]", rows * [1, 1, 0]) + curve("Heatflow", "[mW]", rows)
    return "\n".join(lines).encode("cp1252")


def universal_analysis(run):
    head = [
        "CLOSED",
        "Size\t12.5\tmg",
        "Exotherm\tUp",
        "Nsig\t4",
        "Sig1\tTime (min)",
        "Sig2\tTemperature (°C)",
    ]
    head += [
        "Sig3\tHeat Flow (mW)",
        "Sig4\tSample Purge Flow (mL/min)",
        "StartOfData",
        "-1.0\t30.0\t0.0\t0.0",
    ]
    rows = [f"{t:.4f}\t{x:.3f}\t{y:.5f}\t50.0" for t, x, y in _rows(run, "up")]
    return "\n".join([*head, *rows, "-1.0\t900.0\t0.0\t0.0"]).encode("cp437")


def trios(run):
    head = ["Sample Mass\t12,5 mg", "Exotherm Direction\tDown", "[step]", "Ramp 20.00 °C/min to 1000 °C"]
    head += ["Time\tTemperature\tHeat Flow (Normalized)", "min\t°C\tW/g"]
    rows = [f"{t:.3f}\t{x:.2f}\t{y:.4f}".replace(".", ",") for t, x, y in _rows(run, "down")]
    return "\n".join([*head, *rows]).encode()


def pyris(run):
    head = ["Method Steps:", "1) DSC 8000 Isothermal", "\tTime\tUnsubtracted\tBaseline\tProgram\tSample"]
    head.append("\t\tHeat Flow\tHeat Flow\tTemperature\tTemperature")
    rows = [f"\t{t:.5f}\t{y:.5f}\t0.0\t{x + 9:.3f}\t{x:.3f}" for t, x, y in _rows(run, "down")]
    foot = [
        "",
        "HEAT FLOW CALIBRATION VALUES:",
        "Reference\tExpected (°C)\tMeasured (°C)",
        "Zinc\t419.5\t421.0",
    ]
    return "\n".join([*head, *rows[:5], "2) DSC 8000 Temperature Scan", *rows[5:], *foot]).encode("cp1252")


def setaram(run):
    head = ["HeatFlow :", " Initial Mass : 12.5 mg", "", "Index Time    Furnace   Sample    TG   HeatFlow"]
    rows = [
        f"{n} {60 * t:.1f} {x + 9:.3f} {x:.3f} 12.5 {y:.5f}" for n, (t, x, y) in enumerate(_rows(run, "up"))
    ]
    return "\r\n".join([*head, *rows]).encode("utf-16")


EXPORTS = {
    "NETZSCH": netzsch,
    "Mettler Toledo": mettler,
    "TA Universal Analysis": universal_analysis,
    "TA TRIOS": trios,
    "PerkinElmer Pyris": pyris,
    "Setaram": setaram,
}
