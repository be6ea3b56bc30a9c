"""A run: plan, carry out, review, and go round again where that can help."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable

from deputize.errors import TaskError
from deputize.protocol import files_of
from deputize.schemas.plan import Plan
from deputize.schemas.planning import Candidate, PlanRequest, Result
from deputize.schemas.progress import Planned, PlannedStep, Reviewed
from deputize.schemas.review import ReviewRequest, Verdict

from .advisers import make_plan, review
from .brief import Brief
from .conversation import Conversation
from .desk import Desk
from .execution import Execution
from .ledger import Round
from .output import Output
from .replanning import FinishedSteps
from .reuse import Shelf, finished_in
from .scope import bind_inputs

Shortlist = Callable[[str], Awaitable[list[Candidate]]]

_REPEATING = "The run is repeating itself, so it was stopped."


class Run:
    """Everything that it decides follows from its journal, so a resumed run decides the same."""

    def __init__(
        self,
        desk: Desk,
        brief: Brief,
        conversation: Conversation,
        shortlist: Shortlist,
        shelf: Shelf,
    ) -> None:
        self._desk, self._brief, self._conversation = desk, brief, conversation
        self._shortlist, self._shelf = shortlist, shelf
        self._execution: Execution | None = None
        self._round = 0
        self._partial_plans = 0
        self._kept: set[str] = set()
        self._evidence_attached = False
        self._trouble = ""
        self._seen: set[str] = set()
        self._fewest_failures: int | None = None

    def announce_stop(self) -> None:
        for step in self._execution.running if self._execution else []:
            self._desk.announce(f"{self._round}:{step}", step, "canceled")

    async def finish(self, plan: Plan | None) -> None:
        """Attach the answer, or raise TaskError. `plan` is the one to begin with, if any."""
        desk, brief = self._desk, self._brief
        execution = None
        # A partial plan has a round's number, but is not a try at the goal.
        while self._round - self._partial_plans < desk.settings.max_rounds:
            self._round += 1
            entry = Round()
            if execution is None:
                plan, finished = (plan, set()) if plan else await self._make_plan()
                if brief.options.plan_only:
                    desk.attach("plan", "answer", [plan.model_dump(exclude_defaults=True)])
                    return
                if brief.planned:
                    entry = Round(plan=plan, clarifications=self._conversation.clarifications)
                execution = await self._begin(plan)
                if self._execution:
                    execution.take_over(self._execution, finished, self._round)
                self._execution, self._kept = execution, self._kept & finished
            self._note(entry)
            await execution.run(self._round, self._shelf)

            rejected: set[str] = set()
            if failure := execution.failure:
                self._trouble = str(failure)
                if failure.final or not brief.planned:
                    raise TaskError(self._trouble)
                replan = True
            elif brief.planned and execution.plan.partial:
                self._partial_plans += 1
                self._kept, self._trouble, replan = set(execution.finished), "", True
            elif (verdict := await self._review(execution)) is None:
                return
            else:
                replan = verdict.decision == "replan"
                rejected = self._reject(execution, verdict, entry)
            self._shelf.add(finished_in(desk.turn.journal.results, self._round))
            self._shelf.discard(rejected)
            if replan:
                plan = execution = None
        rounds = desk.settings.max_rounds
        raise TaskError(f"{self._trouble} That was the last of {rounds} rounds (max_rounds).")

    async def _make_plan(self) -> tuple[Plan, set[str]]:
        brief, last = self._brief, self._execution
        results = last.results.items() if last else ()
        request = PlanRequest(
            goal=brief.goal,
            shortlist=await self._desk.once(
                f"shortlist {self._round}", lambda: self._shortlist(brief.goal)
            ),
            files=[file.name for file in files_of(brief.attachments)],
            earlier=self._conversation.earlier,
            finished=[Result(id=i, input=r.input, output=r.output.text) for i, r in results],
            feedback=self._trouble,
        )
        finished = FinishedSteps(
            steps=last.finished if last else {},
            inputs={each.id: each.input for each in request.finished},
            kept=self._kept,
            partial_plans=self._partial_plans,
        )
        return await make_plan(self._desk, self._round, request, self._conversation, finished)

    async def _begin(self, plan: Plan) -> Execution:
        desk, brief = self._desk, self._brief
        if brief.planned:
            work = plan.model_dump_json(include={"steps", "partial"})
            self._check_new("plan", work, self._conversation.clarifications)
        steps = [
            PlannedStep(
                id=step.id,
                agent=step.agent or step.skill or ", ".join(step.agents),
                input=step.input[:500],
                needs=step.dependencies,
            )
            for step in plan.steps
        ]
        desk.report(f"{self._round} plan", Planned(steps=steps))
        if plan.approve or brief.options.approve_plan:
            lines = "\n".join(f"{step.id} ({step.agent}): {step.input}" for step in steps)
            shown = [{"plan": plan.model_dump(exclude_defaults=True)}]
            text = f"Approve this plan?\n{lines}"
            if (words := await desk.refusal(f"{self._round} plan", None, text, shown)) is not None:
                raise TaskError(f"The caller denied the plan. {words}".strip())
        if plan.max_parallel:
            limit = min(plan.max_parallel, desk.settings.max_parallel_per_run)
            desk.parallel = asyncio.Semaphore(limit)
        return Execution(
            desk,
            plan,
            goal=brief.goal,
            inputs=bind_inputs(plan, brief.options.inputs, brief.goal),
            attachments=[*brief.attachments, *self._conversation.parts(brief)],
            planned=brief.planned,
        )

    async def _review(self, execution: Execution) -> Verdict | None:
        """Attach the answer and its review. None means that the answer stands."""
        desk, brief, answer = self._desk, self._brief, execution.answer()
        if not brief.reviewed:
            self._attach(execution, answer)
            return None
        reports = execution.reports()
        self._check_new("outputs", *((r.input, r.output, r.evidence) for r in reports))
        goal = brief.goal or execution.plan.description or ""
        request = ReviewRequest(
            goal="\n\n".join([goal, *self._conversation.clarifications]),
            answer=answer.text,
            answer_step=execution.answer_step,
            steps=reports,
            earlier=self._conversation.exchanges,
            acceptance=brief.options.acceptance,
            plan_given=not brief.planned,
        )
        try:
            verdict = await review(desk, self._round, request)
        except BaseException:
            # Out of budget or without a reviewer, the run still ends with what it has.
            if self._fewest_failures is None:
                self._attach(execution, answer)
            raise
        desk.report(f"{self._round} verdict", Reviewed(verdict=verdict))
        approved = verdict.decision == "approve"
        failures = sum(check.outcome == "failed" for check in verdict.checks)
        # If the run fails, what stays attached is the attempt that failed the fewest checks.
        best = self._fewest_failures is None or failures <= self._fewest_failures
        if approved or best or verdict.not_found:
            self._fewest_failures = failures
            self._attach(execution, answer)
            desk.attach(f"{self._round} review", "review", [verdict])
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
        if replan and not self._brief.planned:
            raise TaskError(self._trouble)
        return rejected

    def _note(self, entry: Round, *, again: bool = False) -> None:
        """Write down what a retry needs to know of this round."""
        stored = self._desk.ledger.get(Round, str(self._round))
        if stored is None or (again and stored != entry):
            self._desk.ledger.put(str(self._round), entry)

    def _check_new(self, *state: object) -> None:
        """The same plan again, or the same outputs from the same evidence, would end the same."""
        digest = hashlib.sha256(repr(state).encode()).hexdigest()
        if digest in self._seen:
            raise TaskError(f"{self._trouble} {_REPEATING}".strip())
        self._seen.add(digest)

    def _attach(self, execution: Execution, answer: Output) -> None:
        self._desk.attach(f"{self._round} answer", "answer", answer.parts)
        outputs = (result.output for result in execution.results.values())
        evidence = [each for output in outputs for each in output.evidence or []]
        # An empty list replaces the evidence of an answer that was rejected.
        if (evidence or self._evidence_attached) and "evidence" not in execution.results:
            self._evidence_attached = True
            self._desk.attach(f"{self._round} evidence", "evidence", [{"evidence": evidence}])
