"""The tree that a run is drawn as."""

from hypothesis import given
from hypothesis import strategies as st

from deputize.cli.view.state import RunView
from deputize.cli.view.tree import draw
from deputize.schemas.evidence import Evidence
from deputize.schemas.progress import (
    Asked,
    Note,
    Planned,
    PlannedStep,
    Reviewed,
    StepChanged,
    ToolCalled,
    ToolReturned,
)
from deputize.schemas.questions import Question
from deputize.schemas.review import Check, Verdict


def lines(events, **options):
    run = RunView()
    for event in events:
        run.apply(event)
    return [line.plain for line in draw(run, **options)]


def plan(*ids):
    return Planned(steps=[PlannedStep(id=each, agent="worker", input="?") for each in ids])


def test_a_run_shows_its_steps_calls_and_verdict():
    checks = [Check(name="sum", outcome="passed"), Check(name="60", outcome="unverified")]
    events = [
        Planned(
            steps=[
                PlannedStep(id="a", agent="worker", input="{{ goal }}"),
                PlannedStep(id="b", agent="mail", input="Send it", needs=["a"]),
            ]
        ),
        StepChanged(step="a", state="running", detail="What is\n6 * 7?", at=10),
        ToolCalled(step="a", call="1", tool="calculator", arguments={"expression": "6 * 7"}),
        ToolReturned(step="a", call="1", evidence=Evidence(tool="calculator", result="42")),
        StepChanged(step="a", state="completed", detail="It is [bold]42", at=11.5),
        Reviewed(verdict=Verdict(decision="approve", checks=checks)),
    ]
    assert lines(events) == [
        "Plan  1 of 2 steps",
        "├─ ✓ a  worker · 1.5 s  What is 6 * 7?",
        "│  ├─ calculator 6 * 7 → 42",
        "│  └─ It is [bold]42",
        "├─ ○ b  mail · after a  Send it",
        "└─ ✓ Review  approved  checks: 1 passed, 1 unverified",
        "   └─ unverified 60",
    ]


def test_a_reply_is_not_a_new_attempt_but_a_revision_is():
    asked = [
        plan("a"),
        StepChanged(step="a", state="running"),
        Asked(step="a", question=Question(id="q", text="When?", step="a")),
        StepChanged(step="a", state="waiting"),
    ]
    assert lines(asked)[1:] == ["└─ ? a  worker  ?", "   └─ When?"]
    resumed = [*asked, StepChanged(step="a", state="running")]
    assert lines(resumed)[1:] == ["└─ ● a  worker  ?"]
    again = [StepChanged(step="a", state="completed"), StepChanged(step="a", state="running")]
    assert lines([*resumed, *again])[1:] == ["└─ ● a  worker · attempt 2  ?"]


def test_a_long_plan_keeps_what_is_running_in_view():
    done = [StepChanged(step=f"s{n}", state="completed") for n in range(400)]
    events = [
        plan(*(f"s{n}" for n in range(500))),
        *done,
        StepChanged(step="s400", state="running"),
    ]
    shown = lines(events, now=0, height=6)
    assert len(shown) == 6
    assert "s400" in shown[1]
    assert shown[-2] == "└─ … and 400 completed, 97 pending"


names, words = st.sampled_from(["a", "b", "b[0]", "\x1b[2J", None]), st.text(max_size=8)
states = st.sampled_from(["running", "waiting", "completed", "failed", "skipped", "canceled"])
any_event = st.one_of(
    st.just(plan("a", "b")),
    st.builds(Note, step=names, text=words),
    st.builds(StepChanged, step=names, state=states, detail=words, agent=words),
    st.builds(ToolCalled, step=names, call=words, tool=words, arguments=st.just({"x": "\x9b"})),
    st.builds(Asked, step=names, question=st.builds(Question, id=words, text=words)),
    st.builds(Reviewed, verdict=st.builds(Verdict, reason=words)),
)


@given(st.lists(any_event, max_size=20), st.integers(3, 12))
def test_any_events_fit_the_screen_and_hold_no_control_character(events, height):
    shown = lines(events, now=0, height=height)
    assert len(shown) <= height
    assert not any(ord(each) < 32 or 127 <= ord(each) < 160 for each in "".join(shown))
