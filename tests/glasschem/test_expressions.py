import numpy as np
import pytest

from glasschem.expressions import parse_expression


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Fe + Co − 2 (Nb + Er)", 72),
        ("2Er + 1e1Co + 1.5e-1", 106.15),
        ("-Co^2 / 4 × 3", -75),
        ("max(Fe, Co, 90) - min(Nb, 1) + sqrt(Fe - 6) + log10(Co) + abs(-ln(exp(Nb)))", 99),
        ("Na2O*2", 8),
        ("Fe / (Co - 10)", np.nan),
        ("9^9^9^9", np.nan),
    ],
)
def test_arithmetic_as_it_is_written(text, value):
    amounts = {"Fe": 70, "Co": 10, "Nb": 1, "Er": 3, "Na2O": 4}
    assert parse_expression(text)(amounts.get) == pytest.approx(value, nan_ok=True)
