"""A run: plan, carry out, review, and go round again where that can help."""

import asyncio
import hashlib
from functools import partial
from typing import Any

from pydantic import ValidationError

from deputize.auth.caller import Caller
from deputize.errors import DeputizeError, StorageError, TaskError, explain
from deputize.protocol import files_of, to_part
from deputize.runtime import announce, ask_approval
from deputize.schemas.base import Schema
from deputize.schemas.evidence import Evidence
from deputize.schemas.plan import Plan
from deputize.schemas.planning import PlanRequest, Result
from deputize.schemas.progress import Note, Planned, PlannedStep, Reviewed
from deputize.schemas.review import ReviewRequest, Verdict

from ..registry import Registry
from .actions import acted, actions_in
from .calls import AgentCall, CallResult, call_agent, offering
from .context import RunContext, StepError
from .conversation import Conversation
from .execution import Execution
from .remote_contexts import continuing_steps
from .reuse import FinishedCalls, FinishedSteps, Round, finished_in
from .values import Output

_REPEATING = "The run is repeating itself, so it was stopped."
_ASK_SECONDS = 900
_PLAN_TRIES = 3
_SHOWN_CHARACTERS = 500


class Run:
    """Everything that it decides follows from its journal, so a resumed run decides the same."""

    def __init__(
        self, context: RunContext, conversation: Conversation, finished_calls: FinishedCalls
    ) -> None:
        self._context, self._request = context, context.request
        self._conversation, self._finished_calls = conversation, finished_calls
        self._execution: Execution | None = None
        self._round = 0
        self._partial_plans = 0
        self._revised_plans = 0
        self._changes = ""
        """The last plan, and the changes to it that the caller asked for, if they did."""
        self._kept: set[str] = set()
        self._attached_evidence: list[Evidence] | None = None
        self._trouble = ""
        self._seen: set[str] = set()
        self._fewest_failures: int | None = None

    def announce_stop(self) -> None:
        """Say which steps the run's failure cuts short, and whether the run may have acted."""
        context, shown = self._context, self._attached_evidence or []
        for step in self._execution.running if self._execution else []:
            announce(context.turn, f"{self._round}:{step}", step, "canceled")
        # An agent that delegated to this run would take a bare failure as safe to try again.
        if self._request.depth and not acted(shown):
            latest = actions_in(context.turn.journal.results, self._round, None)
            if context.actions.all or any(latest):
                context.attach("acted", "evidence", [{"evidence": shown, "acted_unseen": True}])

    async def finish(self, plan: Plan | None) -> None:
        """Attach the answer, or raise TaskError. `plan` is the one to begin with, if any."""
        context, request = self._context, self._request
        execution = None
        # A plan that is partial or is sent back has a round's number, but is not a try at the goal.
        while self._round - self._partial_plans - self._revised_plans < context.settings.max_rounds:
            self._round += 1
            entry = Round()
            if execution is None:
                plan, finished = (plan, set()) if plan else await self._make_plan()
                if request.options.plan_only:
                    context.attach("plan", "answer", [plan.model_dump(exclude_defaults=True)])
                    return
                if request.planned:
                    entry = Round(plan=plan, clarifications=self._conversation.clarifications)
                if not await self._show(plan):
                    plan = None
                    continue
                execution = self._begin(plan)
                if self._execution:
                    execution.take_over(self._execution, finished, self._round)
                self._execution, self._kept = execution, self._kept & finished
            self._note(entry)
            await execution.run(self._round, self._finished_calls)
            written = execution.plan if request.planned else None
            context.actions.all += actions_in(context.turn.journal.results, self._round, written)

            rejected: set[str] = set()
            if failure := execution.failure:
                self._trouble = str(failure)
                if failure.final or not request.planned:
                    raise failure
                replan = True
            elif request.planned and execution.plan.partial:
                self._partial_plans += 1
                self._kept, self._trouble, replan = set(execution.finished), "", True
            elif (verdict := await self._review(execution)) is None:
                return
            else:
                replan = verdict.decision == "replan"
                rejected = self._reject(execution, verdict, entry)
            self._finished_calls.add(finished_in(context.turn.journal.results, self._round))
            self._finished_calls.discard(rejected)
            if replan:
                plan = execution = None
        rounds = context.settings.max_rounds
        raise TaskError(f"{self._trouble} That was the last of {rounds} rounds (max_rounds).")

    async def _make_plan(self) -> tuple[Plan, set[str]]:
        context, request, last = self._context, self._request, self._execution
        caller, size = context.turn.caller, context.settings.shortlist_size
        results = last.results.items() if last else ()
        planning = PlanRequest(
            goal=request.goal,
            shortlist=await context.once(
                f"shortlist {self._round}",
                lambda: context.registry.shortlist(request.goal, caller, size),
            ),
            files=[file.name for file in files_of(request.attachments)],
            earlier=self._conversation.earlier,
            finished=[Result(id=i, input=r.input, output=r.output.text) for i, r in results],
            feedback=f"{self._trouble} {self._changes}".strip(),
        )
        finished = FinishedSteps(
            steps=last.finished if last else {},
            inputs={each.id: each.input for each in planning.finished},
            kept=self._kept,
            partial_plans=self._partial_plans,
        )
        return await _ask_planner(context, self._round, planning, self._conversation, finished)

    async def _show(self, plan: Plan) -> bool:
        """Report a plan, and ask for any approval. False means that the caller wants changes."""
        context, request = self._context, self._request
        if request.planned:
            work = plan.model_dump_json(include={"steps", "partial"})
            self._check_new("plan", work, self._conversation.clarifications)
        asks = plan.approve or request.options.approve_plan or bool(self._changes)
        steps = [
            PlannedStep(
                id=step.id,
                agent=step.agent or step.skill or ", ".join(step.agents),
                input=step.work if asks else _start_of(step.work),
                needs=step.dependencies,
            )
            for step in plan.steps
        ]
        context.turn.report(Planned(steps=steps), f"{self._round} plan")
        if not asks:
            return True
        lines = "\n".join(f"{step.id} ({step.agent}): {step.input}" for step in steps)
        shown = [{"plan": plan.model_dump(exclude_defaults=True)}]
        key, text = f"{self._round} plan", f"Approve this plan?\n{lines}"
        reply = await ask_approval(context.turn, key, None, text, shown, revisable=request.planned)
        if not (reply.approve or reply.revise):
            raise StepError(reply.describe("the plan"), denied=True)
        self._changes = ""
        if reply.revise:
            self._revised_plans += 1
            said = f"The caller asked for changes to the plan: {reply.text}"
            self._changes = f"{said}\nThat plan was:\n{lines}"
            # Later plans, the steps and the reviewer go by it too, and so does a retry.
            self._conversation.clarifications.append(said)
            self._note(Round(clarifications=self._conversation.clarifications, plan_rejected=True))
        return not reply.revise

    def _begin(self, plan: Plan) -> Execution:
        context, request = self._context, self._request
        context.actions.begin(plan)
        # A given plan of several steps is a process, whose steps get nothing but their inputs.
        if request.options.plan is None or (len(plan.steps) == 1 and not request.retried):
            context.continuing = continuing_steps(plan, context.registry)
        if plan.max_parallel:
            limit = min(plan.max_parallel, context.settings.max_parallel_per_run)
            context.parallel = asyncio.Semaphore(limit)
        return Execution(context, plan, [*request.attachments, *self._conversation.parts(request)])

    async def _review(self, execution: Execution) -> Verdict | None:
        """Attach the answer and its review. None means that the answer stands."""
        context, request, answer = self._context, self._request, execution.answer()
        if not request.reviewed:
            self._attach(execution, answer)
            return None
        reports = execution.reports()
        self._check_new("outputs", *((r.input, r.output, r.evidence) for r in reports))
        goal = request.goal or execution.plan.description or ""
        reviewing = ReviewRequest(
            goal="\n\n".join([goal, *self._conversation.clarifications]),
            answer=answer.text,
            answer_step=execution.answer_step,
            steps=reports,
            earlier=self._conversation.earlier_texts,
            acceptance=request.options.acceptance,
            plan_given=not request.planned,
        )
        try:
            verdict = await _ask_reviewer(context, self._round, reviewing)
        except BaseException:
            # Out of budget or without a reviewer, the run still ends with what it has.
            if self._fewest_failures is None:
                self._attach(execution, answer)
            raise
        context.turn.report(Reviewed(verdict=verdict), f"{self._round} verdict")
        approved = verdict.decision == "approve"
        failures = sum(check.outcome == "failed" for check in verdict.checks)
        # If the run fails, what stays attached is the attempt that failed the fewest checks.
        best = self._fewest_failures is None or failures <= self._fewest_failures
        if approved or best or verdict.not_found:
            self._fewest_failures = failures
            self._attach(execution, answer)
            context.attach(f"{self._round} review", "review", [verdict])
        return None if approved else verdict

    def _reject(self, execution: Execution, verdict: Verdict, entry: Round) -> set[str]:
        """Act on a rejection, and say which steps' outputs are not to be used again."""
        self._trouble = f"The reviewer rejected the answer: {verdict.reason or 'no reason given.'}"
        replan = verdict.decision == "replan"
        feedback = {
            step: text for step, text in verdict.feedback.items() if step in execution.results
        }
        feedback = feedback or {execution.answer_step: verdict.reason}
        rejected = set(execution.results) if verdict.final else execution.reject(feedback)
        update = {"rejected": sorted(rejected), "plan_rejected": replan or verdict.final}
        self._note(entry.model_copy(update=update), again=True)
        if verdict.final:
            raise TaskError(verdict.reason or self._trouble)
        if replan and not self._request.planned:
            raise TaskError(self._trouble)
        return rejected

    def _note(self, entry: Round, *, again: bool = False) -> None:
        """Write down what a retry needs to know of this round."""
        stored = self._context.ledger.get(Round, str(self._round))
        if stored is None or (again and stored != entry):
            self._context.ledger.put(str(self._round), entry)

    def _check_new(self, *state: object) -> None:
        """The same plan again, or the same outputs from the same evidence, would end the same."""
        digest = hashlib.sha256(repr(state).encode()).hexdigest()
        if digest in self._seen:
            raise TaskError(f"{self._trouble} {_REPEATING}".strip())
        self._seen.add(digest)

    def _attach(self, execution: Execution, answer: Output) -> None:
        self._context.attach(f"{self._round} answer", "answer", answer.parts)
        outputs = (result.output for result in execution.results.values())
        evidence = [each for output in outputs for each in output.evidence or []]
        # An empty list replaces the evidence of an answer that was rejected.
        replaces = self._attached_evidence is not None
        if (evidence or replaces) and "evidence" not in execution.results:
            self._attached_evidence = evidence
            shown: dict[str, Any] = {"evidence": evidence}
            # Another network that has this one as an agent must not take the run for harmless.
            if self._context.actions.all and not acted(evidence):
                shown["acted_unseen"] = True
            self._context.attach(f"{self._round} evidence", "evidence", [shown])


async def check_agents(plan: Plan, registry: Registry, caller: Caller) -> None:
    """Raise ValueError for a step whose agent is unknown, ambiguous or not the caller's to use."""
    targets = {
        (*target, step.tool): step.id
        for step in reversed(plan.steps)
        for target in [*((agent, None) for agent in step.agents), (None, step.skill)]
        if any(target)
    }
    for (agent, skill, tool), step in reversed(targets.items()):
        try:
            offering(registry, await registry.resolve(caller, agent=agent, skill=skill), tool)
        except StorageError:
            raise
        except DeputizeError as error:
            raise ValueError(f"step {step!r}: {str(error).rstrip('.')}") from error


async def _ask_planner(
    context: RunContext,
    round_: int,
    request: PlanRequest,
    conversation: Conversation,
    finished: FinishedSteps,
) -> tuple[Plan, set[str]]:
    """A plan, and which of its steps have finished. `conversation` gains the caller's replies.

    An invalid plan goes back with the reason, a bounded number of times.
    """
    note = Note(text="Planning" if round_ == 1 else "Planning again")
    context.turn.report(note, f"{round_} planning")
    feedback = request.feedback
    for number in range(1, _PLAN_TRIES + 1):
        known = {
            "files": [*request.files, *(file.name for file in conversation.files)],
            "clarifications": conversation.clarifications,
            "feedback": feedback,
        }
        # If no new plan comes, what went wrong with the last one is still the reason to give.
        done = await _ask(
            context,
            f"plan {round_}.{number}",
            "planner",
            request.model_copy(update=known),
            trouble=request.feedback,
        )
        for question, reply in done.replied:
            conversation.clarify(question, reply, context.turn.message_with(reply))
        answer = _content(done)
        fault = await context.once(
            f"fault {round_}.{number}", partial(_fault, context, finished, answer)
        )
        if fault is None:
            return finished.read(answer)
        feedback = f"{request.feedback} The last plan was invalid: {fault}.".strip()
    failure = f"The planner made no valid plan in {_PLAN_TRIES} tries: {fault}."
    raise TaskError(f"{request.feedback} {failure}".strip())


async def _ask_reviewer(context: RunContext, round_: int, request: ReviewRequest) -> Verdict:
    context.turn.report(Note(text="Reviewing"), f"{round_} reviewing")
    done = await _ask(context, f"review {round_}", "reviewer", request)
    try:
        return Verdict.model_validate(_content(done))
    except ValidationError as error:
        raise TaskError(f"The reviewer's answer is not a verdict: {explain(error)}.") from None


async def _ask(
    context: RunContext, key: str, role: str, request: Schema, *, trouble: str = ""
) -> CallResult:
    call = AgentCall(
        key=key,
        label=None,
        agent=getattr(context.settings, role),
        parts=[to_part(request)],
        timeout=_ASK_SECONDS,
        idempotent=True,
    )
    try:
        return await call_agent(context, call)
    except StepError as error:
        raise TaskError(f"{trouble} The {role} failed: {error}".strip()) from error


def _start_of(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"


def _content(done: CallResult) -> Any:
    try:
        return done.output.data
    except ValueError:
        return done.output.text


async def _fault(context: RunContext, finished: FinishedSteps, answer: Any) -> str | None:
    try:
        plan, _ = finished.read(answer)
        if len(plan.steps) > context.settings.max_plan_steps:
            return f"it has more than {context.settings.max_plan_steps} steps"
        if plan.inputs:
            return "it declares inputs, which nobody can give"
        await check_agents(plan, context.registry, context.turn.caller)
    except ValidationError as error:
        return explain(error)
    except ValueError as error:
        return str(error)
    return None
