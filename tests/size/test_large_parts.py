"""Large parts are stored once, come back as they went in, and are read only to be sent."""

import asyncio
import base64
import json
import threading

import pytest
import sqlalchemy as sa
from a2a.types import a2a_pb2 as pb

from deputize.protocol import Events, File, Part, to_part
from deputize.runtime import Ended, pack
from deputize.tasks import LogEntry, delete_expired, reading
from deputize.tasks.large_parts import LARGE_BYTES
from support.operations import ALICE, BOB, incoming, start
from support.wire import eventually

pytestmark = pytest.mark.own_database

TEXT = "é" * LARGE_BYTES
FILE = File("scan.pdf", bytes(range(256)) * 400)
DATA = {"rows": ["r" * 100] * 1000}


async def write(host, task_id, make=lambda _: [], results=None):
    """Commit the events that `make` gives, and step results."""

    def decide(change):
        change.append(*map(LogEntry.of, make(change.record.events)))
        change.results = json.dumps(results) if results else ""

    await host.log.change(task_id, decide)


async def end(host, task_id, answer="done"):
    done = pb.TASK_STATE_COMPLETED
    await write(host, task_id, lambda each: [each.artifact("answer", [answer]), each.status(done)])


async def no_workflows(_):
    pass


async def column(host, query):
    return await host.database.read(lambda db: sorted(db.scalars(sa.text(query))))


async def stored_sizes(host):
    return await column(host, "SELECT length(content) FROM large_parts")


def count_reads(host):
    reads = []

    @sa.event.listens_for(host.database.engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, *_):
        if statement.startswith("SELECT large_parts.content"):
            reads.append(statement)

    return reads


async def test_each_content_is_stored_once_wherever_it_stands_and_comes_back_whole(open_replica):
    host, tasks = open_replica()
    parts = [to_part(each) for each in (TEXT, "small", FILE, Part(DATA, "rows"))]
    renamed = to_part(Part(File("copy.bin", FILE.content), "step:a"))
    message = incoming(*parts)
    task_id = await start(tasks, message)
    reply = incoming(renamed, *parts, task_id=task_id)
    await host.log.write(lambda db: reply.store(db, must_answer=False))
    ended = Ended(state="completed", parts=pack([renamed, *parts]))
    encoded = base64.b64encode(FILE.content).decode()
    results = {"ended": ended.model_dump(mode="json"), "step": [TEXT, {"file": encoded}]}
    working = pb.TASK_STATE_WORKING
    await write(
        host,
        task_id,
        lambda each: [each.artifact("a", parts), each.status(working, *parts)],
        results,
    )
    await start(tasks, incoming(renamed, caller=BOB))

    sizes = [len(TEXT.encode()), len(FILE.content), parts[3].data.ByteSize()]
    assert await stored_sizes(host) == sorted(sizes)
    assert max(await column(host, "SELECT length(payload) FROM events")) < 2000
    assert max(await column(host, "SELECT length(by_key) FROM results")) < 2000

    task = await tasks.get(task_id, ALICE)
    holders = [*task.history, task.artifacts[0], task.status.message]
    assert [list(each.parts) for each in holders] == [parts, [renamed, *parts], parts, parts]
    received = await host.log.received(task_id)
    assert [list(each.request.message.parts) for each in received] == [parts, [renamed, *parts]]
    assert await host.log.results(task_id) == results
    assert ended.unpacked == [renamed, *parts]
    with host.log.follow(task_id) as follower:
        host.log.offer(await host.log.record(task_id, ALICE.owner))
        events = [await follower.next() for _ in range(4)]
    assert events[0].task.history[0] == task.history[0]
    replied = Events(task.id, task.context_id).replied(reply.request.message)
    assert events[1].status_update.metadata == replied.status_update.metadata
    assert events[2].artifact_update.artifact == task.artifacts[0]


@pytest.mark.parametrize("open_replica", ["sqlite"], indirect=True)
async def test_strings_that_only_resemble_base64_or_a_reference_stay_as_they_are(open_replica):
    host, tasks = open_replica()
    await start(tasks, incoming(FILE, caller=BOB))
    [payload] = await column(host, "SELECT payload FROM events")
    reference = pb.StreamResponse.FromString(payload).task.history[0].parts[0].url
    parts = [pb.Part(url=reference), pb.Part(text=reference)]
    task_id = await start(tasks, incoming(FILE, *parts))
    long = "A" * LARGE_BYTES
    results = {reference: [reference, *(long + end for end in ("", "AB==", "=", "====", "\ud800"))]}
    await write(host, task_id, results=results)
    assert (await tasks.get(task_id, ALICE)).history[0].parts[1:] == parts
    assert await host.log.results(task_id) == results


async def test_a_large_part_is_deleted_with_the_last_task_that_has_it(open_replica):
    host, tasks = open_replica()
    first, second = [await start(tasks, incoming(FILE)) for _ in range(2)]

    async def expire():
        await delete_expired(host.database, -1, no_workflows)
        return await stored_sizes(host)

    await end(host, first, TEXT)
    assert await expire() == [len(FILE.content)]
    assert (await tasks.get(second, ALICE)).history[0].parts[0].raw == FILE.content
    await end(host, second)
    assert await expire() == []


@pytest.mark.parametrize("open_replica", ["postgres"], indirect=True)
@pytest.mark.parametrize("first", ["store", "delete"])
async def test_one_replica_may_store_a_part_while_another_deletes_it(open_replica, first):
    (host, tasks), (other, _) = open_replica(), open_replica()
    await end(host, await start(tasks, incoming(FILE)))
    kept, storing, deleting = await start(tasks, incoming("small")), host.database, other.database
    begun, go_on = threading.Event(), threading.Event()

    @sa.event.listens_for((storing if first == "store" else deleting).engine, "commit")
    def hold_open(_connection):
        begun.set()
        go_on.wait(60)

    works = {
        "store": write(host, kept, lambda each: [each.artifact("a", [FILE])]),
        "delete": delete_expired(deleting, -1, no_workflows),
    }
    running = [asyncio.create_task(works.pop(first))]
    await asyncio.to_thread(begun.wait, 60)
    running += map(asyncio.create_task, works.values())
    await eventually(lambda: column(host, "SELECT pid FROM pg_locks WHERE NOT granted"))
    go_on.set()
    await asyncio.gather(*running)
    assert (await tasks.get(kept, ALICE)).artifacts[0].parts[0].raw == FILE.content


async def test_a_listing_reads_only_what_it_sends_and_ends_a_page_early(open_replica):
    host, tasks = open_replica()
    files = [File("scan.pdf", bytes([number]) * 1_500_000) for number in range(4)]
    files[1] = File("scan.pdf", b"x" * 5_000_000)
    for file in files:
        await end(host, await start(tasks, incoming("Read this.", TEXT, file)), file)
    reads = count_reads(host)

    page = await tasks.list(pb.ListTasksRequest(history_length=0), ALICE)
    goal = f"Read this.\n\n{TEXT}"[:1000]
    assert [task.metadata["goal"] for task in page.tasks] == [goal] * 4
    assert (page.next_page_token, reads) == ("", [])
    assert page.ByteSize() < 10_000

    request, pages = pb.ListTasksRequest(), []
    while not pages or request.page_token:
        page = await tasks.list(request, ALICE)
        pages.append([task.history[0].parts[2].raw for task in page.tasks])
        request.page_token = page.next_page_token
        assert page.total_size == 4
    assert pages == [[files[3].content, files[2].content], [files[1].content], [files[0].content]]
    assert len(reads) == 2 * 4

    reads.clear()
    task = await tasks.get(page.tasks[0].id, ALICE, history=0)
    assert (task.history, task.artifacts[0].parts[0].raw, len(reads)) == ([], files[0].content, 1)


async def test_the_earlier_tasks_of_a_context_are_read_without_their_files(open_replica):
    host, tasks = open_replica()
    await end(host, await start(tasks, incoming(TEXT, FILE, context_id="c")), DATA)
    record = await host.log.record(
        await start(tasks, incoming("And?", context_id="c")), ALICE.owner
    )
    reads = count_reads(host)
    [task] = await host.database.read(lambda db: reading.earlier(db, record, 5, unfinished=False))
    assert (task.history[0].parts[0].text, task.artifacts[0].parts[0]) == (TEXT, to_part(DATA))
    assert len(reads) == 2
