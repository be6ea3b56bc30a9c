"""The decisions of a run, apart from all I/O."""

from hypothesis import given
from hypothesis import strategies as st

from deputize.orchestrator.runs.calls import next_agent
from deputize.orchestrator.runs.execution import Graph, State, advance
from deputize.runtime import Ended
from deputize.schemas.plan import Plan, Step

BAD = {State.FAILED, State.BLOCKED}


@st.composite
def plans(draw):
    ids = [f"s{n}" for n in range(draw(st.integers(1, 12)))]
    steps = [
        Step(id=id, agent="a", input="", needs=[each for each in ids[:n] if draw(st.booleans())])
        for n, id in enumerate(ids)
    ]
    return Plan(steps=draw(st.permutations(steps)))


@given(plans(), st.randoms())
def test_every_step_is_decided_once_and_starts_as_soon_as_it_may(plan, random):
    graph, states, after = Graph.of(plan), {}, None
    while True:
        decided = advance(graph, dict(states), after)
        assert not decided.keys() & states.keys()
        states |= decided
        for step, needs in graph.needs.items():
            needed = {states.get(need) for need in needs}
            if step not in states:
                assert needed & {None, State.RUNNING} and not needed & BAD
            elif decided.get(step) is State.RUNNING:
                assert needed <= {State.COMPLETED, State.UNNEEDED} and needed != {State.UNNEEDED}
            elif step in decided:
                assert (decided[step] is State.BLOCKED) == bool(needed & BAD)
        running = [step for step, state in states.items() if state is State.RUNNING]
        if not running:
            break
        after = random.choice(running)
        states[after] = random.choice([State.COMPLETED] * 4 + [State.FAILED, State.UNNEEDED])
    assert states.keys() == graph.needs.keys()


def order(state, pool, retries):
    tried, last = [], None
    while agent := next_agent(tried, last, pool, retries):
        tried, last = [*tried, agent], Ended(state=state)
    return "".join(tried)


def test_retries_come_before_the_pool_unless_the_agent_is_down():
    assert order("failed", ["a"], 0) == "a"
    assert order("failed", ["a", "b", "c"], 2) == "aaabc"
    assert order("undelivered", ["a", "b"], 1) == "abb"
