"""Commands and routes on a full disk, and logs that must not fill one."""

import asyncio
import json
import re
import socket
import subprocess
from contextlib import closing

import httpx
import pytest

from deputize.auth.audit import AuditQuery, audit, read_audit
from deputize.auth.minting import Minter, administrator
from deputize.auth.store import Store
from deputize.cli.administer import _Command
from deputize.settings import Settings
from deputize.supervisor import log_file
from deputize.supervisor.child import Child
from deputize.supervisor.forks import ForkServer
from support.commands import DEPUTIZE, SECONDS
from support.disk import limit_files, linux_only, on_small_disk
from support.mock_agent import mock_agent
from support.services import Served, environment

pytestmark = linux_only


@pytest.mark.parametrize(
    ("pages", "command", "error"),
    [
        (0, "tasks list", "Cannot write to .*ports.json: No space left on device"),
        (0, "up --port 0", "Cannot write to .*ports.json: No space left on device"),
        (0, "clients add robot", "Cannot write to .*: No space left on device"),
        (0, "--help > output", "Cannot write to a file: No space left on device"),
        (1, "tasks list", "The orchestrator stopped: Cannot write to .*: No space left on device"),
        (4, "tasks list", "The orchestrator stopped: The database cannot be used: .*full"),
    ],
)
def test_a_command_on_a_fresh_home_says_that_the_disk_is_full(tmp_path, pages, command, error):
    script = f'cd "$0"; head -c {(16 - pages) * 4096} /dev/zero > filler; exec "$@" {command}'
    failed = subprocess.run(
        [*on_small_disk(tmp_path, 16 * 4096), "sh", "-c", script, tmp_path, *DEPUTIZE],
        env=environment(tmp_path / "home"),
        capture_output=True,
        text=True,
        timeout=SECONDS,
    )
    assert re.fullmatch(f"Error: {error}\\.\n", failed.stderr)
    assert failed.returncode == 1


async def test_every_route_that_writes_names_the_cause_and_changes_nothing(tmp_path):
    with Served("orchestrator", home=tmp_path) as served:
        store = Store(Settings(home=tmp_path))
        records = store.load()
        token = Minter(store.vault).mint(records, administrator(records), served.url, 600)
        client = httpx.AsyncClient(
            base_url=served.url, headers={"Authorization": f"Bearer {token}"}, trust_env=False
        )
        async with client as http, mock_agent() as agent:

            async def listed():
                found = [await http.get(f"/api/{each}") for each in ("clients", "keys", "agents")]
                return [re.findall(r'"(?:name|kid)":"[^"]*"', each.text) for each in found]

            await http.post("/api/clients", json={"name": "kept"})
            await http.post("/api/agents", json={"url": agent.url, "name": "kept"})
            before = await listed()
            writes = [
                ("POST", "/api/clients", {"name": "new"}),
                ("DELETE", "/api/clients/kept", None),
                ("POST", "/api/keys/rotate", {}),
                ("POST", "/api/agents", {"url": agent.url, "name": "new"}),
                ("DELETE", "/api/agents/kept", None),
            ]
            limit_files(served.process.pid, 0)
            for method, path, body in writes:
                refused = await http.request(method, path, json=body)
                assert refused.status_code == 503, path
                assert re.search("File too large|may be full", refused.json()["error"]["message"])
            assert await listed() == before
            limit_files(served.process.pid, None)
            for method, path, body in writes:
                assert (await http.request(method, path, json=body)).is_success, path


def test_an_audit_entry_after_one_that_was_cut_short_is_read(tmp_path):
    source = _Command(Settings(home=tmp_path), "test")
    audit(source, "first", None)
    [path] = (tmp_path / "audit").iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    audit(source, "second", None, note=json.dumps({"time": 1}))
    assert [each["event"] for each in read_audit(source.settings, AuditQuery())] == ["second"]


async def test_a_running_services_log_is_bounded_and_keeps_its_end(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os\n"
        "for number in range(35_000):\n"
        "    os.write(2, b'%999d\\n' % number)\n"
        "os.write(1, b'Error: The end.\\n')\n"
        "os._exit(1)\n"
    )
    log = tmp_path / "logs" / "noisy.log"
    with socket.create_server(("127.0.0.1", 0)) as listener, closing(ForkServer()) as forks:
        env = environment(tmp_path)
        child = await Child.start(forks, "noisy:agent", listener, env, str(tmp_path), log)
        assert await asyncio.wait_for(child.ended, SECONDS) == 1
        assert child.complaint() == "The end."
        await child.stop(0)
    newer, older = (each.read_bytes() for each in sorted(log.parent.iterdir()))
    assert len(newer) < len(older) <= log_file.MAX_BYTES
    numbers = [int(line) for line in (older + newer).splitlines()[1:-1]]
    assert numbers == list(range(numbers[0], 35_000))
