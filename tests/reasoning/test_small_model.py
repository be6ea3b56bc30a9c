"""The help that strategies give a small model, and no other."""

from deputize import calculator
from deputize.testing import ScriptedModel
from support.thinking import think


def small(*replies):
    model = ScriptedModel(*replies)
    model.small = True
    return model


async def test_it_is_shown_calls_of_the_tools_that_it_has():
    strategy = {"name": "react", "call_format": "json"}
    for model, shown in ((small('{"answer": "4"}'), 1), (ScriptedModel('{"answer": "4"}'), 0)):
        assert await think("2+2?", model, tools=[calculator], strategy=strategy) == "4"
        _, *examples, question = [each.text for each in model.requests[0].messages]
        assert question == "2+2?"
        assert sum('"tool": "calculator"' in each for each in examples) == shown
        assert "search_documents" not in "".join(examples)


async def test_an_answer_wrapped_twice_is_unwrapped():
    model = small('{"answer": "{\\"answer\\": 108}"}')
    strategy = {"name": "react", "call_format": "json"}
    assert await think("?", model, tools=[calculator], strategy=strategy) == "108"


async def test_it_is_asked_for_a_conclusion_only_if_it_marked_none():
    assert await think("2+2?", small("So the answer is 4"), strategy="chain-of-thought") == "4"
    model = small("Two and two make four.", "Answer: 4")
    assert await think("2+2?", model, strategy="chain-of-thought") == "4"
    assert model.requests[1].messages[-2].text == "Two and two make four."
