"""How this folder was made: release 0.1.0 is killed while four calls to agents are open.

    PYTHONPATH=tests .venv/bin/python tests/tools/release-0.1.0/make_fixture.py CHECKOUT

CHECKOUT holds that release's `deputize` package.
"""

import asyncio
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from support.archive import FOLDER, stand_in, start
from support.mock_agent import HANG, mock_agent, task
from support.services import Served
from support.wire import Rpc, eventually


async def main(home, checkout):
    async with mock_agent() as theirs:
        theirs.on("SendStreamingMessage", [{"task": task("working")}, HANG])
        env = {"PYTHONPATH": checkout, "ARCHIVIST_ERA": "then", "THEIRS": theirs.url}
        options = {"home": home, "args": ["--no-auth"]}
        ours = Served("archivist:archivist", env=env, cwd=FOLDER, **options)
        deputy = Served("support.deputy:deputy", env=env | {"OURS": ours.url}, **options)
        services = {"deputy": deputy, "archivist": ours}
        try:
            start(services)
            rpc = Rpc(deputy.url)
            await rpc.send("ours asked", contextId="answered")
            await rpc.send("ours asked", contextId="canceled")
            await rpc.start("ours begun", contextId="running")
            await rpc.start("theirs Pay.", contextId="theirs")
            await eventually(lambda: theirs.sends)
            await asyncio.sleep(3)  # For the writes that nothing waits for.
        finally:
            for service in services.values():
                service.close()
    for name in services:
        with closing(sqlite3.connect(Path(home, f"{name}.db"))) as database:
            dump = "\n".join(database.iterdump())
        dump = dump.replace(ours.url, stand_in("ours")).replace(theirs.url, stand_in("theirs"))
        Path(__file__).with_name(f"{name}.sql").write_text(dump + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder, sys.argv[1]))
