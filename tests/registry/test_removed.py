"""How long a removed agent is remembered. `tests/runs/test_once.py` has what it is kept for."""

from pathlib import Path

from deputize.orchestrator import registry
from deputize.orchestrator.registry.removed import count_open_tasks, forget_unneeded
from deputize.orchestrator.registry.store import AgentStore, Entry, Record
from deputize.runtime import Ledger, Sent, host_of
from support.thinking import close_tasks, complete, new_task  # noqa: F401


async def test_its_credentials_are_deleted_with_its_last_open_task():
    task = new_task("Pay.")
    host = host_of(task)
    host.database.migrate(Path(registry.__file__).parent / "migrations")
    store, name = AgentStore(host.database), "付款_1"
    await store.sync()

    async def register(url):
        await store.change(name, lambda _: Entry(Record(name=name, url=url, card={}), b"secret"))

    async def kept():
        await forget_unneeded(host, store, store.removed)
        await (restarted := AgentStore(host.database)).sync()
        return [each.record.url for each in restarted.removed.values()]

    await register("https://first.test")
    sent = Sent(delegation="a", agent=name, message_id="m", registration=store.revision)
    await Ledger(task._turn.journal).record("a.0", sent)
    assert await count_open_tasks(host, store, name) == 1
    await store.change(name, lambda _: None, keep=True)
    await register("https://second.test")
    assert await count_open_tasks(host, store, name) == 0
    await store.change(name, lambda _: None, keep=True)
    assert (store.entries, await kept()) == ({}, ["https://first.test"])
    await complete(task, "Paid.")
    task._turn.writer.closed = False
    await task._turn.release(1)
    assert await kept() == []
