"""Small synthetic XRD files, in every format that glassloop reads."""

import io
import struct
import zipfile

import numpy as np


def pattern(structure="amorphous", seed=0, step=0.05):
    """2θ (Cu Kα) and counts of a Zr-based alloy that is amorphous, partial, crystalline or unknown."""
    x = np.round(np.arange(20, 80 + step / 2, step), 4)

    def bump(centre, width, height):
        return height * np.exp(-4 * np.log(2) * ((x - centre) / width) ** 2)

    halo = bump(38, 6.5, 900) + bump(65, 13, 150)
    peaks = bump(36.6, 0.25, 4000) + bump(41.2, 0.25, 2200) + bump(52.4, 0.3, 900) + bump(69.1, 0.35, 1200)
    sample = {"amorphous": halo, "partial": halo + 0.15 * peaks, "crystalline": peaks, "unknown": 0}
    return x, np.random.default_rng(seed).poisson(220 - x + sample[structure])


def scan_file(structure="amorphous", seed=0, kind="xy"):
    """The bytes of a file that is judged to be `structure`. `kind` is a key of WRITERS."""
    return WRITERS[kind](*pattern(structure, seed))


def xy(x, y, header="2theta intensity\n", separator=" "):
    return (header + "".join(f"{a:.5f}{separator}{b:g}\n" for a, b in zip(x, y, strict=True))).encode()


def xrdml(x, y, wavelength=1.5406, more=(), prolog=""):
    scans = "".join(
        f'<scan scanAxis="Gonio"><dataPoints><positions axis="2Theta" unit="deg">'
        f"<startPosition>{a[0]}</startPosition><endPosition>{a[-1]}</endPosition></positions>"
        f'<intensities unit="counts">{" ".join(map(str, b))}</intensities></dataPoints></scan>'
        for a, b in [(x, y), *more]
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>{prolog}'
        '<xrdMeasurements xmlns="http://www.xrdml.com/XRDMeasurement/1.5"><xrdMeasurement>'
        f'<usedWavelength intended="K-Alpha 1">'
        f'<kAlpha1 unit="Angstrom">{wavelength}</kAlpha1></usedWavelength>'
        f"{scans}</xrdMeasurement></xrdMeasurements>"
    ).encode()


def ras(x, y, wavelength=1.5406):
    rows = "".join(f"{a:.4f} {b:.4f} 1.0000\n" for a, b in zip(x, y, strict=True))
    return (
        f'*RAS_DATA_START\n*RAS_HEADER_START\n*HW_XG_WAVE_LENGTH_ALPHA1 "{wavelength}"\n'
        f'*MEAS_DATA_COUNT "{len(x)}.0000000000"\n*MEAS_SCAN_AXIS_X "TwoThetaTheta"\n*RAS_HEADER_END\n'
        f"*RAS_INT_START\n{rows}*RAS_INT_END\n*RAS_DATA_END\n"
    ).encode()


def asc(x, y, wavelength=1.5406):
    rows = "\n".join(", ".join(map(str, y[start : start + 4])) for start in range(0, len(y), 4))
    return (
        f"*TYPE\t\t=  Raw\n*SCAN_AXIS\t=  2theta/theta\n*WAVE_LENGTH1\t=  {wavelength}\n\n*BEGIN\n"
        f"*START\t\t=  {x[0]}\n*STOP\t\t=  {x[-1]}\n*STEP\t\t=  {x[1] - x[0]:.6f}\n*COUNT\t\t=  {len(x)}\n"
        f"{rows}\n*END\n\n*EOF\n"
    ).encode()


def uxd(x, y, wavelength=1.5406):
    return xy(x, y, f"_FILEVERSION=2\n_WL1={wavelength}\n_DRIVE='COUPLED'\n_2THETACOUNTS\n", "\t")


def raw(x, y, wavelength=1.5406):
    head, scan = bytearray(712), bytearray(304)
    struct.pack_into("<8sII", head, 0, b"RAW1.01", 1, 1)
    struct.pack_into("<d", head, 624, wavelength)
    struct.pack_into("<IIdd", scan, 0, len(scan), len(x), x[0] / 2, x[0])
    struct.pack_into("<d", scan, 176, (x[-1] - x[0]) / (len(x) - 1))
    struct.pack_into("<I", scan, 252, 4)
    return bytes(head + scan) + np.asarray(y, "<f4").tobytes()


def archive(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def rasx(x, y, wavelength=1.5406, prolog=""):
    return archive(
        {
            "root.xml": '<Root><Data0 Type="Profile"><ContentHashList Name="Profile0.txt"/>'
            '<ContentHashList Name="MesurementConditions0.xml"/></Data0></Root>',
            "Data0/Profile0.txt": "".join(f"{a:.4f}\t{b}\t1\n" for a, b in zip(x, y, strict=True)),
            "Data0/MesurementConditions0.xml": f"{prolog}<MeasurementConditions>"
            f"<WavelengthKbeta>1.39</WavelengthKbeta><WavelengthKalpha1>{wavelength}</WavelengthKalpha1>"
            "<ScanInformation><AxisName>TwoTheta</AxisName></ScanInformation></MeasurementConditions>",
        }
    )


def brml(x, y, wavelength=1.5406, prolog=""):
    rows = "".join(f"<Datum>{a},{b}</Datum>" for a, b in zip(x, y, strict=True))
    return archive(
        {
            "Experiment0/DataContainer.xml": "<DataContainer><RawDataReferenceList>"
            "<string>Experiment0/RawData0.xml</string></RawDataReferenceList></DataContainer>",
            "Experiment0/RawData0.xml": f"{prolog}<RawData "
            'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
            f'<DataRoutes><DataRoute RouteFlag="Measured">{rows}<DataViews>'
            '<RawDataView xsi:type="VaryingRawDataView" Start="0" Length="1"><Varying>'
            '<FieldDefinitions FieldName="TwoTheta" AxisId="TwoTheta"/></Varying></RawDataView>'
            '<RawDataView xsi:type="RecordedRawDataView" Start="1" Length="1"/>'
            f"</DataViews></DataRoute></DataRoutes>"
            f'<WaveLengthAlpha1 Unit="Å" Value="{wavelength}"/></RawData>',
        }
    )


WRITERS = {writer.__name__: writer for writer in (xy, xrdml, ras, asc, uxd, raw, rasx, brml)}
