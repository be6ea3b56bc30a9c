"""Arithmetic on exact fractions, bounded in time and size. Nothing is ever executed."""

import ast
import decimal
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from deputize.tools.tool import tool

_MAX_LENGTH = 1000
_MAX_DIGITS = 1000
_MAX_BITS = int(_MAX_DIGITS * math.log2(10))
_SHOWN_DIGITS = 15
_TOO_LARGE = f"The calculation needs a number of more than {_MAX_DIGITS} digits."

_SPELLINGS = {
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{MIDDLE DOT}": "*",
    "\N{DIVISION SIGN}": "/",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "^": "**",
    "[": "(",
    "]": ")",
}
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d]|,\d)")
_NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:e([-+]?\d+))?(%(?!\s*[\d.(]))?")
_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


@tool(effect="read-only")
def calculator(expression: str) -> str:
    """Work out an arithmetic expression, such as (12.5 + 7) * 3."""
    return format_number(evaluate(expression))


def evaluate(expression: str) -> Fraction:
    """The value of an expression. A ValueError says what is wrong with it."""
    if len(expression) > _MAX_LENGTH:
        raise ValueError(f"The expression is longer than {_MAX_LENGTH} characters.")
    values: dict[str, Fraction] = {}

    def name(number: re.Match[str]) -> str:
        # Python would read 0.1 as a float and refuse 08, so it is given names to parse.
        if abs(int(number[1] or 0)) > _MAX_DIGITS:
            raise ValueError(_TOO_LARGE)
        key = f"_{len(values)}{'p' if number[2] else ''}"
        values[key] = Fraction(number[0].removesuffix("%")) / (100 if number[2] else 1)
        return f" {key} "

    source = _NUMBER.sub(name, _normalize(expression)).strip()
    try:
        return _value(ast.parse(source, mode="eval").body, values)
    except (SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError(
            "That is not arithmetic. Use only numbers, + - * / ^ % and brackets, "
            f"or {', '.join(_FUNCTIONS)}."
        ) from None
    except ZeroDivisionError:
        raise ValueError("Division by zero.") from None
    except OverflowError:
        raise ValueError(_TOO_LARGE) from None


def format_number(value: Fraction) -> str:
    """Write a value to 15 significant digits, but with its whole part and two decimals in full."""
    context = decimal.Context(prec=max(_SHOWN_DIGITS, len(str(abs(int(value)))) + 2))
    return f"{context.normalize(context.divide(value.numerator, value.denominator)):f}"


def _normalize(expression: str) -> str:
    # NFKC would make 52 of a squared 5, and 11/2 of one and a half.
    for char in expression:
        if unicodedata.category(char) == "No" or char in "_#":
            raise ValueError(f"Cannot read {char!r}. Write powers as 5^2 and fractions as 1/2.")
    text = " ".join(unicodedata.normalize("NFKC", expression).lower().split())
    text = "".join(_SPELLINGS.get(c, c) for c in text if unicodedata.category(c) != "Sc")
    text = re.sub(r"(?<=[\d)])\s*(?<!\b0)x\s*(?=[\d(.])|(?<=%) of ", " * ", text.rstrip("=? "))
    if _GROUPED.search(text) and re.search(r"min|max|round|sum", text):
        raise ValueError(
            "A comma is ambiguous here. Write 1200 for one number, and 1, 200 for two."
        )
    return _GROUPED.sub(lambda number: number[0].replace(",", ""), text)


def _value(node: ast.expr, values: dict[str, Fraction]) -> Fraction:
    match node:
        case ast.Name(name) if name in values:
            result: Any = values[name]
        case ast.Name("pi"):
            result = math.pi
        case ast.UnaryOp(ast.USub(), operand):
            result = -_value(operand, values)
        case ast.UnaryOp(ast.UAdd(), operand):
            result = _value(operand, values)
        case ast.BinOp(left, ast.Add() | ast.Sub(), right) if _percent(right) > _percent(left):
            raise ValueError("Say what the percentage is of: write 200 * (1 + 10/100).")
        case ast.BinOp(left, ast.Pow(), right):
            result = _power(_value(left, values), _value(right, values))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            result = _OPERATORS[type(op)](_value(left, values), _value(right, values))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            result = _FUNCTIONS[name](*(_value(each, values) for each in arguments))
        case _:
            raise SyntaxError
    exact = Fraction(result)
    if max(exact.numerator.bit_length(), exact.denominator.bit_length()) > _MAX_BITS:
        raise OverflowError
    return exact


def _percent(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id.startswith("_") and node.id.endswith("p")


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    size = max(base.numerator.bit_length(), base.denominator.bit_length()) - 1
    if size * abs(exponent) > _MAX_BITS:
        raise OverflowError
    if exponent.denominator == 1 or base == 0:
        return Fraction(base**exponent.numerator)
    if base < 0:
        raise ValueError("A negative number has no real root.")
    context = decimal.Context(prec=50)
    root = context.power(
        context.divide(base.numerator, base.denominator),
        context.divide(exponent.numerator, exponent.denominator),
    )
    # Ten digits fewer than were worked with, so that 27^(1/3) is 3 and not 2.999...
    return Fraction(decimal.Context(prec=40).plus(root))


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as people round them."""
    scale = _power(Fraction(10), Fraction(int(places)))
    return math.floor(abs(value) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "max": lambda first, *rest: max((first, *rest)),
    "min": lambda first, *rest: min((first, *rest)),
    "round": _round,
    "sqrt": lambda value: _power(value, Fraction(1, 2)),
    "sum": lambda *terms: sum(terms),
}
