from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deputize.agents.figures import figures

NOTATIONS = [(",", "."), (".", ","), (" ", ","), ("\u202f", ","), ("'", "."), ("", "."), ("", ",")]
SCRIPTS = ["0123456789", "٠١٢٣٤٥٦٧٨٩", "०१२३४५६७८९", "０１２３４５６７８９"]
SENTENCES = ["{}", "It is {}.", "({}), or so", "共{}元。"]

values = st.builds(
    lambda digits, places: Decimal(f"{digits}e-{places}"),
    st.integers(-(10**40), 10**40),
    st.integers(0, 6),
)


@given(values, *map(st.sampled_from, (NOTATIONS, SCRIPTS, SENTENCES)))
def test_a_value_is_read_in_every_notation_and_script(value, notation, script, sentence):
    spelling = str.maketrans(dict(zip(",.0123456789", (*notation, *script), strict=True)))
    [figure] = figures(sentence.format(f"{value:,f}".translate(spelling)))
    assert value in figure.readings
    assert figure.agrees(value)


@given(values)
def test_the_usual_notation_gives_the_value_itself(value):
    assert [each.value for each in figures(f"{value:,f}; {value:f}")] == [value, value]


@given(st.integers(0, 10**40), st.integers(-999, 999))
def test_a_whole_number_agrees_with_what_rounds_to_it(whole, thousandths):
    [figure] = figures(str(whole + 1))
    exact = Decimal(f"{(whole + 1) * 1000 + thousandths}e-3")
    assert figure.agrees(exact) == (abs(thousandths) <= 500)


@given(st.text("0123456789.,-−$ '%٣e\n"), st.text("0123456789.-eNaInf"))
def test_whatever_the_text_each_figure_has_a_value(text, other):
    for figure in figures(text):
        assert figure.agrees(figure.value)
        assert figure.agrees(other) in (True, False)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("1970-1999", ["1970", "1999"]),
        ("3.10.2024", ["3", "10", "2024"]),
        ("12,34,567", ["1234567"]),
        ("Stop.5 is .5", ["5", "0.5"]),
        ("x² and ½", []),
        ("7" * 5000 + " and 8", ["8"]),
    ],
    ids=range(6),
)
def test_what_counts_as_a_figure(text, read):
    assert [str(each.value) for each in figures(text)] == read


@pytest.mark.parametrize("other", ["1e999999999", "NaN", "Infinity", "", "seven"])
def test_a_figure_agrees_with_nothing_that_is_no_number(other):
    assert not figures("7")[0].agrees(other)
