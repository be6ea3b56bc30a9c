"""Three orchestrators on one PostgreSQL server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from support.commands import until
from support.postgres import Postgres
from support.stage import unique
from support.triggers import EVERY_SECOND, Network, standard
from support.wire import eventually, state

pytestmark = pytest.mark.own_database
at = datetime.fromisoformat


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    with Postgres() as postgres, ExitStack() as stack:
        yield Network(folder, stack, replicas=3, shared=postgres.settings(folder))


async def test_a_delivery_to_every_replica_at_once_starts_one_run(three):
    hook, word = three.hook(), unique()

    def deliver(replica):
        body = f'"say {word} by {replica.port}"'.encode()
        return three.post(hook, body, standard(hook["secret"], body, id="one"), replica.url)

    with ThreadPoolExecutor(6) as pool:
        sent = list(pool.map(deliver, three.replicas * 2))
    task = await three.finish(sent[0])
    assert [each.json() for each in sent] == [{"task": task["id"]}] * 6
    assert len(three.calls(word)) == 1


async def test_each_tick_starts_one_run_through_kills_and_a_restart(three):
    owner, word = three.token(sub="ticker"), unique()
    trigger = three.add(owner, cron="*/2 * * * * *", agent="puppet", goal=f"say {word}")
    alone = three.add(cron=EVERY_SECOND, overlap="skip", agent="puppet", goal="ask Well?")

    def until_it_ticks_again():
        now = datetime.now(UTC)
        return until(
            lambda: [at(r["at"]) for r in three.show(trigger)["runs"] if at(r["at"]) > now]
        )

    until_it_ticks_again()
    # One of them has DBOS's lock on firing. The last kill leaves nobody for at least one tick.
    for replica in three.replicas[:2]:
        replica.kill()
        until_it_ticks_again()
    three.replicas[2].kill()
    down = datetime.now(UTC)
    until(lambda: datetime.now(UTC) > down + timedelta(seconds=2))
    for replica in three.replicas:
        replica.start(wait=False)
    for replica in three.replicas:
        replica.wait_ready()
    first, last = at(trigger["next_run"]), until_it_ticks_again()[0]
    expected = {first + timedelta(seconds=n) for n in range(0, (last - first).seconds + 1, 2)}

    async def ticks(token):
        listed = await three.rpc(token).call("ListTasks", pageSize=100, historyLength=100)
        ours = [each for each in listed["tasks"] if "tick" in each["history"][0]["metadata"]]
        return [(at(each["history"][0]["metadata"]["tick"]), state(each)) for each in ours]

    async def all_started():
        return expected <= {tick for tick, _ in await ticks(owner)}

    async def all_completed():
        found = await ticks(owner)
        return found if {state for _, state in found} == {"completed"} else None

    def announced():
        return set(three.sql("SELECT status FROM workflow_status WHERE name = 'tick'"))

    await eventually(all_started)
    # The scheduler starts a new schedule's ticks itself, whether or not DBOS has announced one.
    until(lambda: "SUCCESS" in announced())
    three.act(trigger, "pause")
    three.act(alone, "pause")
    started = [tick for tick, _ in await eventually(all_completed)]
    assert sorted(tick for tick in started if first <= tick <= last) == sorted(expected)
    assert len(await ticks(three.owner)) == 1
    assert "ERROR" not in announced()
