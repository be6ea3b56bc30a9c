import runpy
from fractions import Fraction

import pytest

from deputize import File, calculator
from deputize.errors import ConfigError, TaskError
from deputize.testing import ScriptedModel, ToolCall
from deputize.tools.calculator import evaluate
from support.services import TESTS
from support.thinking import new_task, reported, stored, think

GAME = runpy.run_path(str(TESTS.parent / "examples" / "game24" / "game24.py"))


async def test_an_unknown_strategy_or_option_is_named():
    with pytest.raises(ConfigError, match="did you mean 'reflexion'"):
        await think("?", ScriptedModel(), strategy="reflection")
    with pytest.raises(ConfigError, match="sampels"):
        await think("?", ScriptedModel(), strategy={"name": "direct", "sampels": 3})


async def test_chain_of_thought_shows_examples_and_gives_the_conclusion():
    model = ScriptedModel("Two and two.\n**Answer:** 4")
    examples = [{"question": "1+1?", "reasoning": "One and one.", "answer": "2"}]
    strategy = {"name": "chain-of-thought", "examples": examples}
    assert await think("2+2?", model, strategy=strategy) == "4"
    assert [m.text for m in model.requests[0].messages[1:]] == [
        "1+1?",
        "One and one.\nAnswer: 2",
        "2+2?",
    ]


async def test_a_model_that_cannot_search_is_shown_the_files_or_their_best_passages():
    async def shown(text):
        task = new_task("What is the fare to the Isle?", File("fares.md", text.encode()))
        model = ScriptedModel("9")
        await think(task, model, strategy="direct")
        return model.requests[0].messages[-1].text

    fare = "The fare to the Isle is 9."
    short = await shown(f"Boats are blue.\n\n{fare}")
    assert fare in short and "Boats are blue." in short and "left out" not in short
    filler = "".join(f"# Boat {n}\n\n{'It is blue. ' * 40}\n\n" for n in range(2000))
    long = await shown(f"{filler}# Fares\n\n{fare}")
    assert fare in long and "left out" in long and len(long) < len(filler) / 4


async def test_a_vote_compares_values_and_ends_at_a_majority():
    model = ScriptedModel("Answer: 7", "Answer: $1,200", "The answer is 1200.", "Answer: 1200.0")
    assert await think("?", model, strategy={"name": "chain-of-thought", "samples": 5}) == "$1,200"
    assert [each.seed for each in model.requests] == [0, 1, 2, 3]
    assert all(each.temperature > 0 for each in model.requests)


def in_capitals(question, answer):
    return answer.isupper() or "It must be in capitals."


async def test_reflexion_tries_again_with_its_lesson():
    model = ScriptedModel("paris", "Use capitals.", "PARIS")
    strategy = {"name": "reflexion", "evaluator": in_capitals, "remember": False}
    assert await think("Capital?", model, strategy=strategy) == "PARIS"
    assert "It must be in capitals." in model.requests[1].messages[-1].text
    assert "- Use capitals." in model.requests[2].messages[0].text


async def test_reflexion_fails_with_its_last_try_when_the_evaluator_never_agrees():
    task = new_task("Capital?")
    strategy = {"name": "reflexion", "evaluator": in_capitals, "remember": False, "trials": 2}
    with pytest.raises(TaskError, match="None of 2 tries passed"):
        await think(task, ScriptedModel("paris", "Hm.", "Paris"), strategy=strategy)
    assert (await stored(task)).answer == "Paris"


async def test_without_an_evaluator_the_model_judges():
    model = ScriptedModel("Lyon", "No.", "Think again.", "Paris", "Yes")
    strategy = {"name": "reflexion", "remember": False}
    assert await think("Capital?", model, strategy=strategy) == "Paris"


async def test_lessons_are_bounded_private_and_deletable():
    strategy = {"name": "reflexion", "evaluator": in_capitals, "lessons": 2, "trials": 4}

    async def say(text, *replies, **who):
        model = ScriptedModel(*replies)
        return await think(new_task(text, **who), model, strategy=strategy), model

    await say("Capital?", "a", "First.", "b", "Second.", "c", "Third.", "D")
    listed = (await say("/lessons"))[0].splitlines()
    assert [line.split()[1] for line in listed] == ["Second.", "Third."]
    assert "Third." in (await say("Another?", "E"))[1].requests[0].messages[0].text
    for other in ({"owner": "bo"}, {"agent": "other"}):
        assert (await say("/lessons", **other))[0] == "There are no lessons."
        assert (await say("/forget all", **other))[0] == "Lessons deleted: 0."
    assert (await say(f"/forget {listed[0].split()[0]}"))[0] == "Lessons deleted: 1."
    assert (await say("/lessons"))[0] == listed[1]
    with pytest.raises(TaskError, match="no lesson 123"):
        await say("/forget 123")


def can_make_24(numbers):
    if len(numbers) == 1:
        return numbers[0][0] == 24
    return any(map(can_make_24, GAME["moves"](numbers).values()))


@pytest.mark.parametrize("search", ["breadth", "depth"])
async def test_the_game_of_24_is_solved_with_a_good_judge(search):
    def judge(request):
        left = request.messages[-1].text.partition(": ")[2].split()
        return "Sure" if can_make_24([(Fraction(n), n) for n in left]) else "Impossible."

    strategy = GAME["STRATEGY"] | {"search": search, "keep": 1}
    answer = await think("4 9 10 13", ScriptedModel(then=judge), strategy=strategy)
    assert evaluate(answer) == 24
    assert GAME["is_solution"](answer, {"question": "4 9 10 13"})
    assert not GAME["is_solution"]("4 * 6", {"question": "4 9 10 13"})


async def test_depth_first_backtracks_from_a_misjudged_thought():
    task = new_task("4 9 10 13")
    options = {"search": "depth", "judge": lambda *_: 1, "keep": 36, "max_expansions": 2000}
    assert evaluate(await think(task, ScriptedModel(), strategy=GAME["STRATEGY"] | options)) == 24
    assert any(each.startswith("Backtracking") for each in await reported(task))


async def test_a_search_that_finds_nothing_says_so():
    with pytest.raises(TaskError, match="No line of thought"):
        await think("1 1 1 1", ScriptedModel(then="Sure"), strategy=GAME["STRATEGY"])


async def test_the_model_proposes_votes_and_concludes():
    model = ScriptedModel("1. Go left\n2. Go right", "2", "Number 2", "1", "Answer: right")
    strategy = {"name": "tree-of-thoughts", "depth": 1, "keep": 1, "judge": "vote"}
    assert await think("Which way?", model, strategy=strategy) == "right"
    assert model.requests[-1].messages[-1].text.endswith("so far:\nGo right")


async def test_routing_gives_the_expert_s_result_or_the_model_s_answer():
    bad, good = (ToolCall(name="calculator", arguments={"expression": e}) for e in ("six", "6*7"))
    model = ScriptedModel(bad, good, "Blue.")
    assert await think("6*7?", model, tools=[calculator], strategy="mrkl") == "42"
    assert "not arithmetic" in model.requests[1].messages[-1].text
    assert await think("Sky?", model, tools=[calculator], strategy="mrkl") == "Blue."
    with pytest.raises(ConfigError, match="did you mean 'calculator'"):
        await think(
            "?", model, tools=[calculator], strategy={"name": "mrkl", "experts": ["calculater"]}
        )
