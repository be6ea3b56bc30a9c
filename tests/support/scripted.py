"""A scripted model that plays planner, worker and reviewer, for tests of the whole network.

    with network_model().serve() as env:  # Start the services with these variables.
        ...

By default a goal becomes one step for the worker. The worker calculates an input that is
arithmetic, such as `6 * 7`; gives the first passage found for `find WORDS`; and otherwise replies
`Done: INPUT`. The reviewer's model approves, but its checks in code still apply.
"""

import json
import re

from deputize.models.messages import Completion
from deputize.models.replies import find_object
from deputize.testing import ScriptedModel, ToolCall


def small_model(*replies, then=None):
    """A scripted stand-in for the embedded model. It answers a request for odds with `odds`."""
    model = ScriptedModel(*replies, then=then)
    model.small = model.local = True
    model.context = 16_384
    return model


def odds(**chances):
    return Completion(text=max(chances, key=chances.get), odds=chances)


def one_step(request):
    return {"steps": [{"id": "work", "agent": "worker", "input": request["goal"]}]}


def simple_worker(text, results):
    if results:
        return results[-1].split("\n\n")[0].splitlines()[-1]
    first = text.split("\n\n")[0]
    if re.fullmatch(r"[\d\s.()]+([-+*/][\d\s.()]+)+", first):
        return ToolCall(name="calculator", arguments={"expression": first})
    if first.startswith("find "):
        return ToolCall(name="search_documents", arguments={"query": first.removeprefix("find ")})
    return f"Done: {first}"


def approve(request):
    return {"reason": "The answer meets the goal.", "decision": "approve"}


def network_model(*, plan=one_step, work=simple_worker, judge=approve):
    """`plan` and `judge` get the PlanRequest and the ReviewRequest as dicts, and return dicts.

    `judge` returns `reason`, `decision` and, to revise, `steps` (ids). `work` gets the step's
    input and the results of its tool calls so far, and returns text or a ToolCall.
    """

    def reply(request):
        asked = next(each.text for each in request.messages if each.role == "user")
        role = request.messages[0].text
        if role.startswith("Call echo"):  # `deputize doctor` asks this.
            return ToolCall(name="echo", arguments={"word": "ready"})
        if role.startswith("You plan"):
            return json.dumps(plan(find_object(asked)))
        if role.startswith("You review"):
            return json.dumps(judge(find_object(asked)))
        asked = [each.text for each in request.messages if each.role == "user"][-1]
        return work(asked, [each.text for each in request.messages if each.role == "tool"])

    return ScriptedModel(then=reply)
