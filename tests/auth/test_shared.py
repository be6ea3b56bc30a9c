"""Replicas that share a database and a secret key, and no home."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from deputize.auth.audit import AuditQuery, audit, read_audit
from deputize.auth.card import card_key_set
from deputize.auth.verifier import open_verifier
from deputize.errors import ConfigError, RefusedError, StorageError
from support.postgres import Postgres
from support.tokens import Keys

URL = "https://agents.example"


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def replica(postgres, tmp_path):
    def open_replica(name, secret_key="shared"):
        return Keys(tmp_path / name, database_url=postgres.url, secret_key=secret_key)

    return open_replica


def test_replicas_that_start_together_share_keys_and_clients(replica, tmp_path):
    def start(name):
        keys = replica(name)
        keys.add_client(name)
        return keys

    with ThreadPoolExecutor(4) as threads:
        replicas = list(threads.map(start, "abcd"))
    records = [keys.store.load() for keys in replicas]
    assert records == [records[0]] * 4
    assert {client.name for client in records[0].clients.values()} >= set("abcd")
    assert card_key_set(replicas[0].settings) == card_key_set(replicas[1].settings)
    assert not list(tmp_path.glob("[abcd]"))
    with pytest.raises(ConfigError, match="the same on every replica"):
        replica("e", secret_key="another").token(URL)


async def test_a_change_holds_on_every_replica_once_it_has_returned(replica):
    one, other = replica("one"), replica("other")
    verifier = open_verifier(other.settings, URL)
    client_id, _ = one.add_client("removed")
    token = one.token(URL, sub=client_id)
    removal = asyncio.create_task(asyncio.to_thread(one.admin.remove_client, client_id))
    with pytest.raises(RefusedError, match="revoked"):
        while True:
            returned = removal.done()
            await verifier.verify(token)
            assert not returned
            await asyncio.sleep(0.01)
    await removal
    read_audit(one.settings, AuditQuery())  # Waits for this replica's entries to be written.
    assert read_audit(other.settings, AuditQuery(limit=1))[0]["event"] == "client.removed"


async def test_nobody_is_admitted_and_no_entry_is_lost_while_the_database_is_away(
    replica, postgres
):
    keys = replica("one")
    verifier, token = open_verifier(keys.settings, URL), keys.token(URL)
    await verifier.verify(token)
    audit(keys, "test.before", None)
    read_audit(keys.settings, AuditQuery())
    postgres.stop()
    try:
        audit(keys, "test.during", None)
        with pytest.raises(StorageError):
            read_audit(keys.settings, AuditQuery())
        with pytest.raises(StorageError):
            async with asyncio.timeout(60):
                while await verifier.verify(token):
                    await asyncio.sleep(0.05)
    finally:
        postgres.start()
    assert (await verifier.verify(token)).subject == "someone"
    entries = read_audit(keys.settings, AuditQuery(event="test"))
    assert [entry["event"] for entry in entries] == ["test.before", "test.during"]
