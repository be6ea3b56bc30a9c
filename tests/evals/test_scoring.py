import json

import pytest

from deputize.errors import ConfigError
from deputize.evals.cases import Case, read_cases
from deputize.evals.report import summarize, wilson
from deputize.evals.results import Attempt, Results
from deputize.evals.scoring import scorer_for
from deputize.evals.selection import select
from deputize.schemas.usage import Usage


@pytest.mark.parametrize(
    ("how", "answer", "expected", "score"),
    [
        ("exact", "The Beatles.", "beatles", 1),
        ("exact", "It was the Beatles", "Beatles", 0),
        ("exact", "15", "1.5", 0),
        ("exact", "5", "-5", 0),
        ("exact", "B", "A", 0),
        ("exact", "Peking", ["Beijing", "Peking"], 1),
        ("contains", "It was the Beatles!", "Beatles", 1),
        ("contains", "I do not know", "no", 0),
        ("contains", "答案是北京。", "北京", 1),
        ("f1", "John Winston Lennon", "John Lennon", 0.8),
        ("f1", "", "John", 0),
        ("number", "9 eggs at $2 make $18.00.", 18, 1),
        ("number", "The answer is 18, from 9 eggs.", 18, 1),
        ("number", "Answer: 9 * 2 = 18", 18, 1),
        ("number", "He made $70,000", "70000", 1),
        ("number", "70001", 70000, 0),
        ("number", "It fell to −4", -4, 1),
        ("number", "pages 3-4", 4, 1),
        ("number", "-$4", 4, 0),
        ("number", "1/3", "0.3333333", 1),
        ("number", "共有18个", 18, 1),
        ("number", "18", "9 * 2 is that.\n#### 18", 1),
        ("number", "No idea.", 18, 0),
        ("auto", "It is 1,200.", "1200", 1),
        ("auto", "Apollo 11", "Soyuz 11", 0),
        ("auto", "Yes.", True, 1),
    ],
)
def test_score(how, answer, expected, score):
    case = Case(question="?", answer=expected)
    assert scorer_for(how, [case])(answer, case) == pytest.approx(score)


@pytest.mark.parametrize(
    ("how", "expected", "why"),
    [
        ("exakt", "a", "did you mean 'exact'"),
        ("auto", None, "has no `answer`"),
        ("number", "Paris", "not a number"),
        ("nowhere.py:check", None, "Cannot load the checker"),
    ],
)
def test_a_score_that_cannot_work_is_refused_before_any_question(how, expected, why):
    with pytest.raises(ConfigError, match=why):
        scorer_for(how, [Case(question="?", answer=expected)])


def test_wilsons_interval_has_its_published_values():
    assert wilson(0.8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


def attempt(**fields):
    return Attempt(
        target="t", setup="s", question="?", **{"case": "c", "state": "completed"} | fields
    )


def test_a_summary_counts_wrong_answers_that_were_approved():
    used = Usage(model_calls=6, input_tokens=20, output_tokens=10)
    scored = [
        (attempt(approved=True, usage=used), 1),
        (attempt(approved=True, seconds=3), 0),
        (attempt(approved=False, state="failed"), 0),
    ]
    summary = summarize("network", scored)
    assert (summary.wrong_approved, summary.unanswered) == (1, 1)
    assert (summary.model_calls, summary.tokens, summary.seconds) == (2, 10, 1)
    assert summarize("agent", [(attempt(), 0)]).wrong_approved is None


def test_a_summary_tells_how_far_checked_answers_can_be_trusted():
    def used(read, cached, written):
        return Usage(input_tokens=read, cached_tokens=cached, output_tokens=written)

    scored = [
        (attempt(outcome="checked", answer="ab", usage=used(900, 800, 5)), 1),
        (attempt(outcome="checked", answer="abcd", usage=used(200, 0, 7)), 0),
        (attempt(outcome="not-verified", answer="abcdef", usage=used(300, 0, 9)), 1),
        (attempt(outcome="not-verified", answer="a" * 99, usage=used(9000, 0, 90)), 1),
        (attempt(outcome="not-found", state="failed"), 0),
    ]
    summary = summarize("network", scored)
    assert (summary.checked, summary.not_verified, summary.not_found) == (2, 2, 1)
    assert (summary.checked_that_are_right, summary.right_that_are_checked) == (1 / 2, 1 / 3)
    assert (summary.median_tokens_read, summary.median_tokens_written) == (200, 7)
    assert summary.median_answer_characters == 5


def test_results_that_have_no_outcomes_still_load(tmp_path):
    line = {"target": "t", "setup": "s", "case": "c", "question": "?", "state": "completed"}
    (tmp_path / "r.jsonl").write_text(json.dumps(line | {"approved": True, "usage": {"cost": 1}}))
    summary = summarize("network", [(Results(tmp_path / "r.jsonl").get("s", "c"), 1)])
    assert (summary.checked, summary.right_that_are_checked, summary.cost) == (None, None, 1)


@pytest.mark.parametrize(
    ("answer", "documents", "left"),
    [
        ("Ida Roe", ["A mill.\n\nIt is IDA ROE's.\r\n\r\nOld.", "Ida Roe."], ["A mill.\n\nOld."]),
        ("12", ["It has 12 sails.\n\nBuilt in 1812."], ["Built in 1812."]),
        (["Peking", "北京"], ["首都是北京。\n\n上海很大。"], ["上海很大。"]),
        ("Dun", [{"title": "Dun", "text": "A mill."}, "A barn."], ["A barn."]),
        ("no", ["It has no sails."], None),
        ("Oslo", ["A mill."], None),
    ],
)
def test_the_paragraphs_that_hold_an_answer_are_removed(answer, documents, left):
    cases = [Case(question="?", answer=answer, documents=documents)]
    if left is None:
        with pytest.raises(ConfigError, match="nothing to remove"):
            select(cases, skip=0, limit=None, remove_answers=True)
    else:
        [case] = select(cases, skip=0, limit=None, remove_answers=True)
        assert [document.text for document in case.documents] == left
        assert (case.answer, case.key == cases[0].key) == (answer, False)


def test_skip_counts_the_files_questions_and_limit_those_asked():
    cases = [Case(question=text, answer="x", documents=[text[1:]]) for text in ("1x", "2y", "3x")]
    chosen = select(cases * 2, skip=1, limit=2, remove_answers=True)
    assert [case.question for case in chosen] == ["3x", "1x"]
    with pytest.raises(ConfigError, match="--skip 3 leaves none of the 3 questions"):
        select(cases, skip=3, limit=None, remove_answers=False)


ROWS = [
    {"question": "A\u2028?", "answer": 1, "documents": ["x"]},
    {"question": "B?", "answer": "b"},
]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


@pytest.mark.parametrize(
    "saved",
    [
        "\n".join(LINES).encode(),
        ("\r\n\r\n".join(LINES) + "\r\n").encode("utf-8-sig"),
        "\n".join(LINES).encode("utf-16"),
        json.dumps(ROWS, indent=2).encode(),
    ],
)
def test_questions_as_people_save_them(tmp_path, saved):
    (tmp_path / "q.jsonl").write_bytes(saved)
    first, second = read_cases(tmp_path / "q.jsonl")
    assert (first.question, first.expected, second.expected) == ("A\u2028?", ["1"], ["b"])
    assert [(each.name, each.content) for each in first.files()] == [("document 1.txt", b"x")]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "has no questions"),
        ('{"question": "a"}\n{"question": "b"', "line 2: not JSON"),
        ('{"question": "a"}\n\n{"prompt": "b"}', "line 3: question: Field required"),
        ('"a"', "line 1: expected an object"),
    ],
)
def test_a_bad_question_is_named_by_its_line(tmp_path, text, why):
    (tmp_path / "q.jsonl").write_text(text)
    with pytest.raises(ConfigError, match=why):
        read_cases(tmp_path / "q.jsonl")


def test_results_survive_a_line_that_was_cut_off(tmp_path):
    path = tmp_path / "r.jsonl"
    Results(path).add(attempt(case="1"))
    path.write_text(path.read_text() + attempt(case="2").model_dump_json()[:30])
    Results(path).add(attempt(case="3"))
    assert [bool(Results(path).get("s", case)) for case in "123"] == [True, False, True]


def test_results_are_never_written_into_another_file(tmp_path):
    (tmp_path / "q.jsonl").write_text(LINES[1])
    with pytest.raises(ConfigError, match="not a result"):
        Results(tmp_path / "q.jsonl")
    assert (tmp_path / "q.jsonl").read_text() == LINES[1]
