"""One of `tests/hosting/subjects.py`, served, with the files through which a test steers it."""

from support.services import TESTS, Served
from support.wire import Rpc, eventually, progress

HOSTING = TESTS / "hosting"


class Subject(Served):
    def __init__(self, folder, attribute="agent", *, args=("--no-auth",), **env):
        if attribute == "executor" and "--card" not in args:
            args = [*args, "--card", HOSTING / "card.json"]
        env = {"SUBJECT_FOLDER": folder, "DEPUTIZE_RATE_LIMIT": 0} | env
        super().__init__(
            f"subjects:{attribute}", home=folder / "home", env=env, args=args, cwd=HOSTING
        )
        self.folder = folder

    @property
    def rpc(self):
        return Rpc(self.url)

    def count(self, name):
        return len((self.folder / name).read_text()) if (self.folder / name).exists() else 0

    async def marked(self, name, times=1):
        await eventually(lambda: self.count(name) >= times)

    async def asked(self, task_id):
        return progress(await self.rpc.get(task_id), "asked")

    async def noted(self, task_id):
        return "artifacts" in await self.rpc.get(task_id)

    def open(self, gate):
        (self.folder / f"{gate}.open").touch()

    async def hold(self, verb, gate):
        """Start a task, and return its id once it is at its gate."""
        task_id = await self.rpc.start(f"{verb} {gate}")
        await self.marked(f"{gate}.reached")
        return task_id
