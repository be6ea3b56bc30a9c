"""The state that a run shares with its user interface: the plan, its steps and the verdict."""

import copy
from typing import Any

from ag_ui import core

from deputize.schemas.progress import Planned, StepChanged


class State:
    """Each change is made here, and returned as the event that makes it in the client."""

    def __init__(self, task_id: str, context_id: str) -> None:
        self._state: dict[str, Any] = {
            "task": {"id": task_id, "contextId": context_id, "state": "working"},
            "steps": {},
        }

    def snapshot(self) -> core.BaseEvent:
        return core.StateSnapshotEvent(snapshot=copy.deepcopy(self._state))

    def planned(self, plan: Planned) -> core.BaseEvent:
        steps = {step.id: step.model_dump() | {"state": "pending"} for step in plan.steps}
        return self.put("steps", value=steps)

    def changed(self, change: StepChanged) -> core.BaseEvent:
        name = change.step or ""
        step = self._state["steps"].get(name, {"id": name}) | {"state": change.state}
        step["detail"] = change.detail
        if change.agent:
            step["agent"] = change.agent
        if change.usage:
            step["usage"] = change.usage.model_dump()
        return self.put("steps", name, value=step)

    def put(self, *path: str, value: Any) -> core.BaseEvent:
        holder = self._state
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = copy.deepcopy(value)
        pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
        change = {"op": "add", "path": pointer, "value": value}
        return core.StateDeltaEvent.model_validate({"delta": [change]})
