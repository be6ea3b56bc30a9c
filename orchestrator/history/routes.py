"""`/api/me` for a caller's own tasks, and `/api/tasks` and `/api/usage` for operators."""

import asyncio
from typing import Literal

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import TaskNotCancelableError, TaskNotFoundError
from fastapi import APIRouter, Request, Response

from deputize.auth.audit import audit
from deputize.auth.caller import OPERATE, READ, Caller, subject_of
from deputize.errors import RefusedError
from deputize.hosting import NO_STORE, WebHost, caller_of, private_json, read_query
from deputize.protocol import to_dict
from deputize.schemas.usage import usage_csv

from .listing import TaskQuery
from .questions import QuestionQuery
from .tables import summaries
from .upkeep import Summarizer
from .usage import UsageQuery


class _UsageRequest(UsageQuery):
    format: Literal["json", "csv"] = "json"


def history_routes(host: WebHost, summarizer: Summarizer) -> APIRouter:
    router, read = APIRouter(prefix="/api"), host.database.read

    @router.get("/me/tasks")
    async def list_own_tasks(request: Request) -> Response:
        owner, query = caller_of(request, READ).owner, read_query(request, TaskQuery)
        await summarizer.catch_up(owner)
        return private_json(await read(lambda db: query.tasks(db, owner)))

    @router.get("/me/conversations")
    async def list_conversations(request: Request) -> Response:
        owner, query = caller_of(request, READ).owner, read_query(request, TaskQuery)
        await summarizer.catch_up(owner)
        page = await read(lambda db: query.conversations(db, owner))
        return private_json(page)

    @router.get("/me/questions")
    async def list_questions(request: Request) -> Response:
        owner, query = caller_of(request, READ).owner, read_query(request, QuestionQuery)
        await summarizer.catch_up(owner)
        return private_json(await read(lambda db: query.questions(db, owner)))

    @router.get("/tasks")
    async def list_tasks(request: Request) -> Response:
        operator, query = caller_of(request, OPERATE), read_query(request, TaskQuery)
        await summarizer.catch_up()
        page = await read(lambda db: query.tasks(db, None))
        # The words of a search may be those of a task, which the audit log never holds.
        asked = {"of": query.caller or None, "searched": bool(query.q.strip())}
        audit(host, "task.listed", operator, **asked, tasks=len(page["tasks"]))
        return private_json(page)

    @router.get("/tasks/{id}")
    async def show_task(request: Request, id: str) -> Response:
        operator = caller_of(request, OPERATE)
        try:
            owner = await host.log.owner_of(id)
            _, task = await host.log.get(id, owner)
        except TaskNotFoundError:
            raise _unknown(id) from None
        return await shown(task, owner, operator)

    @router.post("/tasks/{id}/cancel")
    async def cancel_task(request: Request, id: str) -> Response:
        operator = caller_of(request, OPERATE)
        try:
            owner = await host.log.owner_of(id)
            task = await host.tasks.cancel(id, operator, owner=owner)
        except TaskNotFoundError:
            raise _unknown(id) from None
        except TaskNotCancelableError as error:
            raise RefusedError(str(error), status=409) from None
        return await shown(task, owner, operator)

    @router.get("/usage")
    async def show_usage(request: Request) -> Response:
        operator, query = caller_of(request, OPERATE), read_query(request, _UsageRequest)
        await summarizer.catch_up()
        report = await read(query.report)
        audit(host, "usage.read", operator, by=",".join(query.by), of=query.caller or None)
        if report.pop("format") == "json":
            return private_json(report)
        saved = {"Content-Disposition": 'attachment; filename="usage.csv"'}
        return Response(usage_csv(report), headers=NO_STORE | saved, media_type="text/csv")

    async def shown(task: pb.Task, owner: str, operator: Caller) -> Response:
        await summarizer.catch_up(owner)
        name = sa.select(summaries.c.caller).where(summaries.c.task_id == task.id)
        task.metadata["caller"] = await read(lambda db: db.scalar(name)) or subject_of(owner)
        task.metadata["address"] = (await host.log.record(task.id, owner)).address or None
        audit(host, "task.read", operator, task=task.id, of=subject_of(owner))
        return await asyncio.to_thread(lambda: private_json(to_dict(task)))

    return router


def _unknown(task_id: str) -> RefusedError:
    return RefusedError(f"There is no task {task_id[:80]!r}.", status=404)
