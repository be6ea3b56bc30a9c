"""Reflexion: try, evaluate, write a lesson, and try again."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from deputize.errors import TaskError
from deputize.reasoning import callbacks
from deputize.reasoning.chain import ChainOfThought
from deputize.reasoning.job import Job, prompt
from deputize.reasoning.loop import StuckError
from deputize.reasoning.react import React
from deputize.schemas.base import Written
from deputize.schemas.evidence import Evidence


class Reflexion(Written):
    """Learn from a failed try. `/lessons` lists the caller's lessons, and `/forget` deletes."""

    name: Literal["reflexion"] = "reflexion"
    actor: React | ChainOfThought = React()
    trials: int = Field(3, ge=1, le=20)
    evaluator: callbacks.Callback | None = None
    """`(question, answer)`: True if it is right, else False or what is wrong. Unset: the model."""
    lessons: int = Field(3, ge=1, le=50)
    """How many of the newest lessons are kept and shown."""
    remember: bool = True
    """Keep lessons for the caller's later tasks."""

    async def run(self, job: Job) -> str:
        from deputize.reasoning.lessons import MAX_LENGTH, Lessons

        store = Lessons(job.task)
        match job.question.split():
            case ["/lessons"]:
                return "\n".join(map("  ".join, await store.read())) or "There are no lessons."
            case ["/forget", lesson_id]:
                count = await job.task.step("forget", store.delete, lesson_id)
                if not count and lesson_id != "all":
                    raise TaskError(f"There is no lesson {lesson_id}. /lessons lists them.")
                return f"Lessons deleted: {count}."
        stored = await job.task.step("recall", store.read) if self.remember else []
        lessons = [text for _, text in stored]
        for trial in range(1, self.trials + 1):
            before = len(job.toolbox.evidence)
            try:
                answer = await self.actor.run(_taught(job, lessons[-self.lessons :]))
            except StuckError as error:
                answer, fault = "", str(error)
                attempt = _attempt(job, job.toolbox.evidence[before:], "(none)")
            else:
                attempt = _attempt(job, job.toolbox.evidence[before:], answer)
                if not (fault := await self._fault(job, answer, attempt)):
                    return answer
            await job.task.progress(f"Try {trial} of {self.trials} failed: {fault}")
            if trial == self.trials and not self.remember:
                break
            job.toolbox._try_again(job.toolbox.evidence[before:], ask=True)
            lesson = await job.model.ask(
                prompt("reflect"),
                f"{attempt}\nWhat was wrong: {fault}",
                max_tokens=60 if job.model.small else None,
            )
            lessons.append(" ".join(lesson.split())[:MAX_LENGTH])
            await job.task.progress(f"Lesson: {lessons[-1]}")
            if self.remember:
                await job.task.step("learn", store.add, lessons[-1], self.lessons)
        if answer and not self.evaluator:
            return answer  # The model's doubt is an opinion; an evaluator's word is final.
        if answer:
            await job.task.attach("answer", answer)
        raise TaskError(f"None of {self.trials} tries passed. The last: {fault}")

    async def _fault(self, job: Job, answer: str, attempt: str) -> str:
        if self.evaluator:
            said = await callbacks.call(job, "evaluate", self.evaluator, job.question, answer)
            if isinstance(said, str):
                return said
            return "" if said else "The answer is wrong."
        odds = await job.model.odds(prompt("evaluate"), attempt, choices=["Yes", "No"])
        return "The answer does not follow from the work." if odds["No"] > odds["Yes"] else ""


def _taught(job: Job, lessons: list[str]) -> Job:
    if not lessons:
        return job
    listed = "\n".join(f"- {each}" for each in dict.fromkeys(lessons))
    return replace(job, instructions=f"{job.instructions}\n\nLessons from earlier tries:\n{listed}")


def _attempt(job: Job, evidence: list[Evidence], answer: str) -> str:
    share = job.model.context // max(len(evidence), 4)
    calls = (f"{each.tool} {each.arguments} -> {each.result}"[:share] for each in evidence)
    return "\n".join([f"Question: {job.question}", *calls, f"Answer: {answer}"])
