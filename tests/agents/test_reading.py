"""What the code makes of a passage, before the model has its say."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deputize.agents.language.arithmetic import as_expression, operations
from deputize.agents.language.facts import read_facts
from deputize.agents.language.orders import read_order
from deputize.agents.language.quantities import plain, quantities
from deputize.agents.language.questions import find_hop, read_question
from deputize.agents.language.support import find_support
from deputize.tools.calculator import evaluate

MILL = "Dun Mill was founded in 1840 by Ida Roe and is run by Al Fay. It employs 52 people in Orm."
LAKE = "The River Asp is 61 km long. Its source is Lake Orm, which has a depth of 88 metres."
RECORDS = "Moon: Kip; Width (km): 300; Found: 1990; Moon: Lop; Width (km): 120; Found: 1971"


def support(question, passage):
    return find_support(read_question(question), read_facts([("notes.md", passage)], question))


@pytest.mark.parametrize(
    ("question", "passage", "answer"),
    [
        ("Who established Dun Mill?", MILL, "Ida Roe"),
        ("Who manages Dun Mill?", MILL, "Al Fay"),
        ("How many staff does Dun Mill have?", MILL, "52"),
        ("How deep is Lake Orm?", LAKE, "88 metres"),
        ("How wide is Lop?", RECORDS, "120 km"),
        ("When did Ida Roe die?", "Ida Roe (1801\u20131866) was a weaver.", "1866"),
        (
            "When was Ida Roe born?",
            "Pell was built by Ida Roe. She was born on 3 May 1801.",
            "3 May 1801",
        ),
        (
            "What was Pell's revenue in 2022?",
            "Pell had revenue of $8 in 2021 and $9 in 2022.",
            "$9",
        ),
        (
            "Who directed Salt?",
            "Salt is a film written and directed by Ann and Bo Fay.",
            "Ann and Bo Fay",
        ),
        ("What is the capital of Orm?", "Pell is the capital of Orm.", "Pell"),
        (
            "When was Pell completed?",
            "Building of Pell began in 1902 and was completed in 1907.",
            "1907",
        ),
        ("How many goals did Pell concede?", "Pell scored 9 goals and conceded 3.", "3"),
        ("When was Pell founded?", "Town: Pell Population: 7,412 Founded: 1203", "1203"),
        ("Who wrote Salt?", "Ida Roe was a weaver. She wrote Salt.", "Ida Roe"),
    ],
)
def test_the_best_support_is_the_answer(question, passage, answer):
    best, *others = support(question, passage)
    assert (best.answer, best.sure) == (answer, True)
    assert all(each.score < best.score or not each.sure for each in others)


@pytest.mark.parametrize(
    ("question", "passage"),
    [
        ("When was Ida Roe born?", MILL),
        ("When was Pell Mill founded?", MILL),
        ("When was Orm founded?", "Dun Mill, based in Orm, was founded in 1840."),
        ("How deep is the River Asp?", LAKE),
        ("How wide is the River Asp?", LAKE),
        ("How tall is Kip Bridge?", "Kip Bridge has 23 arches."),
        ("What is the population of Orm?", "Orm is 48 km away."),
        ("How heavy is Kip?", RECORDS),
        ("Which moon is the widest?", RECORDS),
        ("What was Pell's revenue in 2019?", "Pell had revenue of $8 in 2021."),
        ("What does a senior ticket cost?", "An adult ticket costs $5."),
        ("Who is the mayor of Orm?", "The former mayor of Orm is Al Fay."),
        (
            "How many jars are in the north shed?",
            "The north shed has 9 boxes. Each box has 6 jars.",
        ),
        ("How long is Kip Bridge?", "Kip Bridge opened in 1990, while Lop Bridge is 40 m long."),
    ],
)
def test_a_near_miss_is_ruled_out(question, passage):
    assert support(question, passage) == []


@pytest.mark.parametrize(
    ("question", "inner"),
    [
        ("When was Salt's author born?", "Who is Salt's author?"),
        ("How tall is the owner of Dun Mill?", "Who is the owner of Dun Mill?"),
        ("Who runs the town where Ida Roe was born?", "What is the town where Ida Roe was born?"),
        ("When was the firm that makes Kip founded?", "What is the firm that makes Kip?"),
        ("What is the population of Orm?", None),
        ("Who is the owner of Dun Mill?", None),
    ],
)
def test_a_description_is_looked_up_first(question, inner):
    hop = find_hop(read_question(question))
    assert (hop and hop.inner.text) == inner


@pytest.mark.parametrize(
    ("goal", "value"),
    [
        ("What's 17 * 23 + 5?", 396),
        ("(2+3)^2", 25),
        ("Multiply 12 by 4, then subtract 8.", 40),
        ("Subtract 15 from 1,000", 985),
        ("What is the sum of 1, 2 and 3?", 6),
        ("What is the average of 2 and 5?", 3.5),
        ("twelve times eleven", 132),
        ("What is 20 percent of 1.5 million?", 300000),
        ("What is the square root of 144?", 12),
        ("What is the height of Kip plus 3?", None),
        ("1984", None),
    ],
)
def test_plain_arithmetic_needs_no_model(goal, value):
    expression = as_expression(goal)
    assert (expression and evaluate(expression)) == value


@pytest.mark.parametrize(
    ("goal", "wanted"),
    [
        ("How much taller is Kip than Lop?", {"gap"}),
        ("What is the total number of staff at Pell?", set()),
        ("What is the total weight of Kip and Lop?", {"+"}),
        ("Who edits the Orm Times?", set()),
        ("How many times did Ida Roe win?", set()),
    ],
)
def test_the_operations_that_a_goal_calls_for(goal, wanted):
    assert operations(goal) == wanted


@pytest.mark.parametrize(
    ("order", "expression"),
    [
        ("Calculate A + B\nA = 1.2 million\nB = nine", "1200000 + 9"),
        ("Calculate A + B in minutes\nA = 2 hours\nB = 35 minutes", "(2 * 60) + 35"),
        ("Calculate A - B\nA = 3 km\nB = 412m", "3 - (412 / 1000)"),
        ("Calculate A - B\nA = 3 May 1801\nB = -4", "1801 - (-4)"),
    ],
)
def test_values_are_brought_to_one_unit(order, expression):
    assert read_order(order).expression() == expression


@given(st.decimals(-(10**9), 10**9, places=3))
def test_a_number_reads_back_however_it_is_grouped(number):
    for text in (f"{number:f}", f"{number:,f}", plain(Fraction(number))):
        assert [each.value for each in quantities(f"It is {text}.")] == [Fraction(number)]


PIECES = (
    "Orm Dun Mill the of who 's , . ; : ( ) and 1990 12 m $ born It how many when by is - ? İ 北"
)


@given(*[st.lists(st.sampled_from(PIECES.split()), max_size=14).map(" ".join)] * 2)
def test_no_text_breaks_the_reading(question, passage):
    find_hop(read_question(question))
    as_expression(question)
    assert all(each.fact.text for each in support(question, passage))
