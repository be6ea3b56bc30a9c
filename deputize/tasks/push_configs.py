"""The webhooks that callers set on their tasks."""

from __future__ import annotations

import re
import uuid
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError

from deputize.auth.vault import Vault
from deputize.errors import DeputizeError
from deputize.protocol import check_id
from deputize.remote.errors import BlockedError
from deputize.remote.outbound import Outbound
from deputize.storage import Database
from deputize.tasks.record import TaskRecord, owned
from deputize.tasks.tables import tasks, webhooks

_MAX_PER_TASK = 10
_HEADER_VALUE = re.compile(r"([!-~]([ -~]{0,8000}[!-~])?)?")


@dataclass(frozen=True)
class Webhook:
    """A checked push config, sealed for storing."""

    id: str
    sealed: bytes
    legacy: bool
    """It was made by an A2A 0.3 client, which expects whole tasks and not events."""

    def save(self, connection: sa.Connection, record: TaskRecord, *, delivered: int) -> None:
        of_task = webhooks.c.task_id == record.id
        values = {"config": self.sealed, "legacy": self.legacy}
        replace = webhooks.update().where(of_task, webhooks.c.id == self.id).values(values)
        if connection.execute(replace).rowcount:
            return
        if (connection.scalar(sa.select(sa.func.count()).where(of_task)) or 0) >= _MAX_PER_TASK:
            raise InvalidParamsError(f"A task can have at most {_MAX_PER_TASK} push configs.")
        row = {"task_id": record.id, "id": self.id, "delivered": delivered, **values}
        connection.execute(webhooks.insert(), row)
        connection.execute(tasks.update().where(tasks.c.id == record.id).values(pushes=True))
        record.pushes = True


class PushConfigs:
    """A caller's webhooks. Their credentials are stored encrypted, and never sent back."""

    def __init__(self, database: Database, outbound: Outbound, vault: Vault) -> None:
        self._database, self._outbound, self._vault = database, outbound, vault

    async def check_task(self, task_id: str, owner: str) -> None:
        await self._database.read(lambda connection: owned(connection, task_id, owner))

    async def check(self, config: pb.TaskPushNotificationConfig, *, legacy: bool) -> Webhook:
        check_id(config.id, "A push config's id")
        secrets = (config.token, config.authentication.scheme, config.authentication.credentials)
        if not all(_HEADER_VALUE.fullmatch(value) for value in secrets):
            raise InvalidParamsError("A push config's token and credentials must be plain ASCII.")
        try:
            await self._outbound.check(config.url)
        except BlockedError as error:
            raise InvalidParamsError(str(error)) from None
        except DeputizeError:
            pass  # A name that does not resolve now may later; each delivery is checked too.
        sealed = self._vault.seal(config.SerializeToString())
        return Webhook(config.id or str(uuid.uuid4()), sealed, legacy)

    async def add(self, task_id: str, owner: str, webhook: Webhook) -> None:
        def save(connection: sa.Connection) -> None:
            record = owned(connection, task_id, owner, lock=True)
            webhook.save(connection, record, delivered=record.seq)

        await self._database.write(save)

    async def list(self, task_id: str, owner: str) -> list[pb.TaskPushNotificationConfig]:
        def read(connection: sa.Connection) -> list[sa.Row[Any]]:
            owned(connection, task_id, owner)
            query = webhooks.select().where(webhooks.c.task_id == task_id).order_by(webhooks.c.id)
            return [*connection.execute(query)]

        configs = [unseal(self._vault, row) for row in await self._database.read(read)]
        for config in configs:
            if config.HasField("authentication"):
                config.authentication.ClearField("credentials")
        return configs

    async def get(self, task_id: str, owner: str, config_id: str) -> pb.TaskPushNotificationConfig:
        for config in await self.list(task_id, owner):
            if config.id == config_id:
                return config
        raise TaskNotFoundError("Push notification config not found")

    async def delete(self, task_id: str, owner: str, config_id: str) -> None:
        check_id(config_id, "A push config's id")

        def delete(connection: sa.Connection) -> None:
            owned(connection, task_id, owner)
            connection.execute(webhooks.delete().where(one_webhook(task_id, config_id)))

        await self._database.write(delete)


def one_webhook(task_id: str, config_id: str) -> sa.ColumnElement[bool]:
    return sa.and_(webhooks.c.task_id == task_id, webhooks.c.id == config_id)


def unseal(vault: Vault, row: sa.Row[Any]) -> pb.TaskPushNotificationConfig:
    config = pb.TaskPushNotificationConfig.FromString(vault.open(row.config))
    config.task_id, config.id = row.task_id, row.id
    return config
