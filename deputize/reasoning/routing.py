"""MRKL routing: each input goes to one expert, or to the model when none fits."""

from typing import Any, Literal

from deputize.errors import ConfigError, TaskError
from deputize.files import suggest
from deputize.models.formats import MalformedReplyError
from deputize.models.messages import Message
from deputize.reasoning.chain import Direct
from deputize.reasoning.job import Job, prompt
from deputize.schemas.base import Written

_TRIES = 2


class Routing(Written):
    """The model only picks the expert and its arguments. The expert's result is the answer."""

    name: Literal["mrkl"] = "mrkl"
    experts: list[str] = []
    """The tools to choose among, which may be other agents. Empty means all."""

    async def run(self, job: Job) -> str:
        tools = job.toolbox.tools
        for name in self.experts:
            if name not in tools:
                raise ConfigError(f"The expert {name!r} is not a tool{suggest(name, tools)}.")
        experts = [each for each in job.tools if not self.experts or each.name in self.experts]
        if not experts:
            return await Direct().run(job)
        form = job.call_format()
        history = job.chat(prompt("route"))
        for _ in range(_TRIES):
            reply = await job.model.complete(
                form.request(history, experts), form=form, stream=job.stream
            )
            try:
                if reply.cut_off:
                    raise MalformedReplyError(prompt("cut_off"))
                message = form.of(reply).read(reply)
            except MalformedReplyError as error:
                fault = str(error)
            else:
                if not message.calls:
                    await job.task.progress("No expert fits, so the model answers.")
                    return message.text
                name = message.calls[0].name
                arguments: Any = message.calls[0].arguments
                fault = f"{name} is not one of the experts."
                if any(each.name == name for each in experts):
                    evidence = await job.toolbox.call(name, arguments)
                    if not evidence.failed:
                        return evidence.result
                    fault = f"{name} {arguments} failed: {evidence.result}"
            history = [*history[:-1], Message(role="user", text=f"{job.question}\n\n({fault})")]
        raise TaskError(f"No expert could answer. {fault}")
