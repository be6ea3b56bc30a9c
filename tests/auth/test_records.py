import asyncio
import json
import stat
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta

import pytest

from deputize.auth import private_files
from deputize.auth.audit import AuditQuery, audit, read_audit
from deputize.auth.caller import Caller
from deputize.auth.card import card_key_set
from deputize.auth.records import LONGEST_TOKEN, now
from deputize.auth.store import Store
from deputize.auth.throttle import Throttle
from deputize.auth.vault import Vault
from deputize.errors import ConfigError, StorageError
from deputize.settings import Settings
from support.services import environment
from support.tokens import Keys

RACER = """
import sys
from deputize.settings import Settings
from support.tokens import Keys
print(flush=True)
sys.stdin.read()
keys = Keys(Settings.load().home)
keys.add_client(sys.argv[1])
print(keys.store.load().signing_key.open(keys.store.vault).kid)
"""


def test_four_processes_make_one_set_of_private_files(tmp_path, request):
    home = tmp_path / "home"
    racers = [
        subprocess.Popen(
            [sys.executable, "-c", RACER, name],
            env=environment(home),
            cwd=request.path.parent.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            umask=0,
        )
        for name in "abcd"
    ]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    seen = {racer.stdout.read().strip() for racer in racers}
    for racer in racers:
        racer.stdout.close()
    assert [racer.wait() for racer in racers] == [0] * 4

    records = Store(Settings(home=home)).load()
    assert seen == {records.signing_key.public["kid"]}
    assert sorted(client.name for client in records.clients.values()) == list("abcd")
    for path in (home, *home.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_no_secret_is_stored_as_it_is(tmp_path):
    keys = Keys(tmp_path, secret_key="correct horse")
    _, secret = keys.add_client("ci")
    key = keys.store.load().signing_key.open(keys.store.vault)
    stored = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "ci" in stored
    for hidden in (secret, "correct horse", key.as_dict(True)["d"], key.as_der(True).hex()):
        assert hidden not in stored


def test_the_secret_key_can_be_set_and_changed(tmp_path):
    def vault(**settings):
        return Vault(Settings(home=tmp_path, **settings))

    by_home = vault().seal(b"first")
    by_old = vault(secret_key="old").seal(b"second")
    changed = vault(secret_key="new\n", previous_secret_key="old")
    assert [changed.open(each) for each in (by_home, by_old)] == [b"first", b"second"]
    assert vault(secret_key="new").open(changed.seal(b"third")) == b"third"
    for unreadable in (by_old, by_home[:-1], b""):
        with pytest.raises(ConfigError, match="DEPUTIZE_SECRET_KEY"):
            vault(secret_key="new").open(unreadable)


def test_rotating_moves_the_signing_keys_to_a_new_secret_key(tmp_path):
    before = Keys(tmp_path, secret_key="old")
    during = Keys(tmp_path, secret_key="new", previous_secret_key="old")
    during.admin.rotate_keys(revoke=False)
    assert card_key_set(before.settings)["keys"][0] in card_key_set(during.settings)["keys"]
    after = Keys(tmp_path, secret_key="new")
    assert after.token("http://127.0.0.1:1")
    assert len(after.admin.rotate_keys(revoke=False)["keys"]) == 4


def test_spent_keys_and_revocations_are_no_longer_published(tmp_path):
    keys = Keys(tmp_path)
    records = keys.store.load().rotated(keys.store.vault, revoke=False)
    records = records.with_revoked("live", now() + timedelta(hours=1))
    records = records.with_revoked("expired", now() - timedelta(seconds=1))
    assert [len(records.published()[name]) for name in ("keys", "revoked")] == [3, 1]
    long_ago = {"since": now() - LONGEST_TOKEN - timedelta(seconds=5)}
    aged = [key.model_copy(update=long_ago) for key in records.keys]
    assert len(records.model_copy(update={"keys": aged}).published()["keys"]) == 2


@pytest.mark.parametrize("damage", [b"", b"{", b'{"network": "urn:deputize:1", "keys": []}'])
async def test_damaged_records_are_reported_and_never_replaced(tmp_path, damage):
    store = Store(Settings(home=tmp_path))
    await store.current()
    (tmp_path / "issuer.json").write_bytes(damage)
    for _ in range(2):
        with pytest.raises(StorageError, match=r"issuer\.json is damaged"):
            await store.current()
    with pytest.raises(StorageError):
        store.change(lambda records: records)
    assert (tmp_path / "issuer.json").read_bytes() == damage


async def test_a_slow_reader_neither_hides_nor_undoes_a_removal(tmp_path, monkeypatch):
    elsewhere, store = Keys(tmp_path), Store(Settings(home=tmp_path))
    await store.current()
    elsewhere.add_client("gone")
    read, has_read, may_go_on = private_files.read, threading.Event(), threading.Event()

    def read_slowly_once(path):
        monkeypatch.setattr(private_files, "read", read)
        content = read(path)
        has_read.set()
        may_go_on.wait(30)
        return content

    monkeypatch.setattr(private_files, "read", read_slowly_once)
    slow = asyncio.create_task(asyncio.to_thread(store.load))
    await asyncio.to_thread(has_read.wait, 30)
    before = asyncio.create_task(store.current())
    await asyncio.sleep(0)
    elsewhere.admin.remove_client("gone")
    after = asyncio.create_task(store.current())
    await asyncio.wait([after], timeout=0.1)  # Its chance to overtake the slow one.
    may_go_on.set()
    await slow
    assert (await after).clients == (await store.current()).clients == {}
    seen = await before
    assert seen.clients or seen.revoked


def test_the_audit_log_is_filtered_and_survives_a_torn_line(tmp_path):
    keys = Keys(tmp_path, audit_days=30)
    (tmp_path / "audit").mkdir()
    for age in (40, 10):
        time = datetime.now(UTC) - timedelta(days=age)
        line = json.dumps({"time": time.isoformat(), "event": f"task.{age}"})
        (tmp_path / "audit" / f"{time.date()}.jsonl").write_text(f'{line}\n{{"time": "20')
    audit(keys, "task.asked", Caller(issuer="i", subject="ci"), task='a\n{"event": "forged"}')
    audit(keys, "taskless", None, event="ignored")

    def events(**query):
        return [entry["event"] for entry in read_audit(keys.settings, AuditQuery(**query))]

    assert events() == ["task.10", "task.asked", "taskless"]
    assert events(limit=1) == ["taskless"]
    assert events(event="task") == ["task.10", "task.asked"]
    assert events(subject="ci") == ["task.asked"]
    assert events(since=datetime.now(UTC) - timedelta(days=1)) == ["task.asked", "taskless"]


def test_a_throttle_allows_a_burst_and_earns_it_back():
    time = 1000.0
    throttle = Throttle(7, 60, clock=lambda: time)
    assert [throttle.spend("a") for _ in range(7)] == [0] * 7
    assert throttle.spend("a") == pytest.approx(60 / 7)
    assert throttle.spend("b") == 0
    time += 60 / 7
    assert throttle.spend("a") == 0
    assert throttle.spend("a") > 0
    time += 3600
    assert sum(throttle.spend("a") == 0 for _ in range(20)) == 7
