from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deputize.tools.calculator import evaluate, format_number


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("1970 + 1999", "3969"),
        ("0.1 + 0.2", "0.3"),
        ("1/3 * 3", "1"),
        ("2/3", "0.666666666666667"),
        ("1/1024", "0.0009765625"),
        ("2^64 + 1", "18446744073709551617"),
        ("10^20 / 3", "33333333333333333333.33"),
        ("-2^2", "-4"),
        ("2^-2", "0.25"),
        ("1,200 + 1,234,567.50", "1235767.5"),
        ("$80,000 × 2.5 − €10 ÷ 4", "199997.5"),
        ("３ x ４ =", "12"),
        ("08 + 1e3", "1008"),
        ("15% of 200", "30"),
        ("200 * (1 + 10/100)", "220"),
        ("10% + 5%", "0.15"),
        ("17 % 5", "2"),
        ("17 // 5", "3"),
        ("27^(1/3) + sqrt(16)", "7"),
        ("sqrt(2)", "1.4142135623731"),
        ("round(2.5) + round(-2.5)", "0"),
        ("round(2.675, 2)", "2.68"),
        ("max(1, 200) - min(3) + abs(-1) + floor(1.5) + ceil(1.5)", "201"),
        ("[1 + 2]\n* 3", "9"),
    ],
)
def test_value(expression, result):
    assert format_number(evaluate(expression)) == result


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("", "not arithmetic"),
        ("1 +", "not arithmetic"),
        ("3,5 + 1", "not arithmetic"),
        ("1 200", "not arithmetic"),
        ("price * 2", "not arithmetic"),
        ("open('x')", "not arithmetic"),
        ("0x10", "not arithmetic"),
        ("sqrt()", "not arithmetic"),
        ("1 # 2", "Cannot read"),
        ("5²", "Cannot read"),
        ("1/0", "zero"),
        ("0^-1", "zero"),
        ("sqrt(-1)", "no real root"),
        ("max(1,200)", "ambiguous"),
        ("200 + 10%", "percentage is of"),
        ("9^9^9", "1000 digits"),
        ("1e999999999", "1000 digits"),
        ("round(1, 10^9)", "1000 digits"),
        ("1+" * 600 + "1", "longer than"),
    ],
)
def test_refusal(expression, reason):
    with pytest.raises(ValueError, match=reason):
        evaluate(expression)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*"0129.,+-*/^%()e ", "sqrt(", "round(", "\0", "999"])).map("".join)
)
def test_any_text_gives_a_number_or_a_reason(expression):
    try:
        value = evaluate(expression)
    except ValueError:
        return
    assert abs(Fraction(format_number(value)) - value) <= abs(value) / 10**14
