"""Tree of Thoughts on the Game of 24: use each of four numbers once, with + - * /, to make 24.

    deputize serve game24:agent
    deputize eval puzzles.jsonl --agent game24:agent --score game24:is_solution

Code lists the legal moves and does their arithmetic. The model judges which are worth following.
"""

import itertools
import re
from fractions import Fraction

from deputize import Agent

TARGET = 24
INSTRUCTIONS = """Each number must be used once, with + - * / and brackets. Some verdicts:
Make 24 from: 3 8 -> Sure
Make 24 from: 7 9 -> Impossible
Make 24 from: 5 29 -> Sure
Make 24 from: 11 12 -> Impossible
Make 24 from: 9 15 -> Sure
Make 24 from: 2 3 4 -> Sure
Make 24 from: 1 1 3 -> Impossible
Make 24 from: 5 7 8 -> Likely"""


def numbers_left(question, thoughts):
    """Each number that is still in play, with the expression that made it."""
    left = [(Fraction(text), text) for text in re.findall(r"\d+", question)[-4:]]
    for thought in thoughts:
        left = moves(left)[thought]
    return left


def moves(left):
    """Every way to make one number of two, but for those that leave the same numbers."""
    found = {}
    for first, second in itertools.permutations(range(len(left)), 2):
        (a, a_text), (b, b_text) = left[first], left[second]
        rest = [each for at, each in enumerate(left) if at not in (first, second)]
        results = {"+": a + b, "-": a - b, "*": a * b} | ({"/": a / b} if b else {})
        for sign, value in results.items():
            if value >= 0:
                after = sorted([*rest, (value, f"({a_text} {sign} {b_text})")])
                thought = f"{a} {sign} {b} = {value}"
                found.setdefault(tuple(number for number, _ in after), (thought, after))
    return dict(found.values())


def propose(question, thoughts):
    possible = moves(numbers_left(question, thoughts))
    return [move for move, left in possible.items() if len(left) > 1 or left[0][0] == TARGET]


def describe(question, thoughts):
    left = " ".join(str(number) for number, _ in numbers_left(question, thoughts))
    return f"Make {TARGET} from: {left}"


def conclude(question, thoughts):
    return numbers_left(question, thoughts)[0][1][1:-1]


def is_solution(answer, case):
    def solutions(left):
        if len(left) == 1:
            return {left[0][1][1:-1]} if left[0][0] == TARGET else set()
        return set().union(*map(solutions, moves(left).values()))

    return answer in solutions(numbers_left(case["question"], []))


STRATEGY = {
    "name": "tree-of-thoughts",
    "depth": 3,
    "proposals": 36,
    "keep": 5,
    "threshold": 0,
    "propose": propose,
    "describe": describe,
    "conclude": conclude,
}

agent = Agent(
    name="game24",
    description="Makes 24 from four numbers, such as 4 9 10 13.",
    instructions=INSTRUCTIONS,
    strategy=STRATEGY,
)
