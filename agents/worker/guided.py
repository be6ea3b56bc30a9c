"""Working with a small model: the step's shape picks the tool, and code carries the values."""

from fractions import Fraction
from pathlib import Path

from deputize import Documents, Model, TaskContext, Toolbox
from deputize.errors import RejectedError, TaskError

from ..language.arithmetic import as_expression, given_numbers, implied_numbers, is_word_problem
from ..language.comparison import verdict, wants_most
from ..language.facts import Passage
from ..language.orders import REPORT, Order, read_order
from ..language.quantities import plain
from ..language.questions import MAX_QUESTION, is_question
from ..language.reader import NOT_FOUND, Reader

_PROMPTS = Path(__file__).parent / "prompts"
_SEARCH = "search_documents"

_MAX_PROBLEM = 2000
_MAX_SOURCE = 2000
_DECIMALS = 4


async def guided_work(task: TaskContext, model: Model, toolbox: Toolbox) -> str:
    texts = [part for part in task.parts if isinstance(part.content, str)]
    text = "\n\n".join(part.content for part in texts if not part.label).strip()
    if not text:
        raise RejectedError("The message has no text.")

    async def search(query: str) -> list[Passage]:
        return Documents.split((await toolbox.call(_SEARCH, {"query": query})).result)

    if order := read_order(text):
        return await _carry_out(order, toolbox)
    if NOT_FOUND in text:
        return text[text.index(NOT_FOUND) :]
    if expression := as_expression(text):
        return _rounded(await _calculate(toolbox, expression))
    if len(text) <= _MAX_PROBLEM and is_word_problem(text):
        retried = any(part.label == "feedback" for part in texts)
        return _rounded(await _calculate(toolbox, await _formula(model, text, retried)))
    searchable = _SEARCH in toolbox.tools and len(text) <= MAX_QUESTION
    if searchable and is_question(text):
        found = await Reader(model, search).answer(text)
        return found.answer if found else f"{NOT_FOUND}: {text}"
    sources = [part.content for part in texts if part.label.startswith("step:")]
    if searchable and not sources:
        query = " ".join([text, *(file.name for file in task.files)])
        sources = [passage for _, passage in await search(query)]
    given = "\n".join(sources)[:_MAX_SOURCE]
    notes = [part.content for part in texts if part.label == "feedback"]
    asked = "\n\n".join([*([f"Text: {given}"] if given else []), text, *notes])
    return await model.ask(_PROMPTS / "write.txt", asked, max_tokens=300)


async def _carry_out(order: Order, toolbox: Toolbox) -> str:
    if missing := [value for value in order.values.values() if NOT_FOUND in value]:
        return missing[0]
    if order.heading == REPORT:
        return "\n".join(f"{asked.rstrip('?.')}: {value}" for asked, value in order.values.items())
    try:
        factors, unit = order.factors()
        if order.formula:
            result = _rounded(await _calculate(toolbox, order.expression()))
            if not unit or "/" in order.formula or (order.formula.count("*") and len(factors) > 1):
                return result
            return f"{unit}{result}" if unit in "$€£" else f"{result} {unit}"
        amounts = order.amounts()
        most = wants_most(order.heading, list(amounts.values()))
    except ValueError as error:
        raise TaskError(str(error)) from error
    await _calculate(toolbox, f"{'max' if most else 'min'}({', '.join(order.terms().values())})")
    values = {label: each.value * factors[label] for label, each in amounts.items()}
    return verdict(order.heading, values, most=most)


async def _formula(model: Model, problem: str, retried: bool) -> str:
    numbers = {plain(each.value) for each in given_numbers(problem)}
    numbers |= {str(each) for each in implied_numbers(problem)}
    grammar = "\n".join(
        [
            'root ::= term (" " [-+*/] " " term){1,7}',
            'term ::= number | "(" number (" " [-+*/] " " number){1,4} ")"',
            "number ::= " + " | ".join(f'"{number}"' for number in sorted(numbers)),
        ]
    )
    return await model.ask(
        _PROMPTS / "formula.txt", problem, grammar=grammar, temperature=0.7 if retried else 0
    )


async def _calculate(toolbox: Toolbox, expression: str) -> str:
    evidence = await toolbox.call("calculator", {"expression": expression})
    if evidence.failed:
        raise TaskError(f"Cannot calculate {expression}: {evidence.result}")
    return evidence.result


def _rounded(result: str) -> str:
    """Shorten a result that does not end, such as a third."""
    value = Fraction(result)
    endless = len(result.partition(".")[2]) > 8 and abs(value) >= 1
    return plain(round(value, _DECIMALS)) if endless else result
