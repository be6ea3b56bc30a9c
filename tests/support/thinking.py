"""A task for code that only thinks and calls tools, with a journal that a test can replay."""

import json
from collections import Counter

from pydantic_core import to_jsonable_python

from deputize import Toolbox, solve
from deputize.errors import BudgetError
from deputize.protocol import Part
from deputize.schemas.usage import Budget, Usage
from deputize.settings import Settings


class Desk:
    """The part of `TaskContext` that needs no service."""

    id = "task"
    files = ()

    def __init__(self, *contents, budget=None, journal=None, **settings):
        self.parts = [each if isinstance(each, Part) else Part(each) for each in contents]
        self.data = [part.content for part in self.parts if not isinstance(part.content, str)]
        self.settings = Settings.load(**settings)
        self.budget = budget or Budget()
        self.usage = Usage()
        self.journal = {} if journal is None else journal
        self.events = []
        self.artifacts = {}
        self._seen = Counter()

    async def step(self, name, function, *args):
        call = json.dumps([name, args], default=str)
        self._seen[call] += 1
        key = (call, self._seen[call])
        if key not in self.journal:
            self.journal[key] = json.dumps(to_jsonable_python(await function(*args)))
        return json.loads(self.journal[key])

    async def first_try(self):
        return True

    async def progress(self, event):
        self.events.append(event)

    async def attach(self, name, content):
        self.artifacts[name] = content

    async def spend(self, usage):
        self.usage += usage

    def check_budget(self):
        if limit := self.budget.reached(self.usage):
            raise BudgetError(limit)


async def think(task, model=None, *, tools=(), **options):
    task = Desk(task) if isinstance(task, str) else task
    options.setdefault("instructions", "Be brief.")
    return await solve(task, model=model, toolbox=Toolbox(task, tools), **options)
