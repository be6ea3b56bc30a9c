"""LangGraph's checkpoints, kept in a task's journal."""

import base64
import json
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial
from typing import Any

from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    CheckpointTuple,
    get_checkpoint_metadata,
)

from deputize.adapters.run import Run

_RECORD = "checkpoint "


class JournalSaver(BaseCheckpointSaver):
    """The checkpointer of one task. It starts from the thread as the task before has left it.

    There are three kinds of record. Each has a key of namespace, kind, group and name:
    a checkpoint by its id, a channel's value by its version, and a node's write by its checkpoint.
    """

    def __init__(self, run: Run, serde: Any) -> None:
        super().__init__(serde=serde)
        self._run = run
        self._lock = threading.Lock()
        self._groups: dict[tuple[str, str, str], dict[str, Any]] = defaultdict(dict)
        for key, record in ((run.session or {}) | run.saved(_RECORD)).items():
            namespace, kind, group, name = json.loads(key)
            self._groups[namespace, kind, group][name] = record

    @property
    def begun(self) -> bool:
        """Whether the graph has taken this task's message."""
        return any(json.loads(key)[1] == "checkpoint" for key in self._run.saved(_RECORD))

    def session(self, *, history: bool) -> dict[str, Any]:
        """The records that the next task needs: the last checkpoints, or all with `history`."""
        kept: dict[str, Any] = {}
        for (namespace, kind, group), records in list(self._groups.items()):
            # A namespace with a node's task id in it belongs to one call of a subgraph.
            if ":" in namespace or not records:
                continue
            if history:
                kept |= {_key(namespace, kind, group, name): each for name, each in records.items()}
            elif kind == "checkpoint":
                last = records[max(records)]
                kept[_key(namespace, kind, group, max(records))] = last | {"parent": None}
                for channel, version, value in self._values(namespace, self._load(last["body"])):
                    kept[_key(namespace, "value", channel, version)] = value
        return kept

    def get_tuple(self, config: Any) -> Any:
        where = config["configurable"]
        namespace = where.get("checkpoint_ns", "")
        with self._lock:
            checkpoints = self._groups[namespace, "checkpoint", ""]
            checkpoint_id = where.get("checkpoint_id") or max(checkpoints, default="")
            record = checkpoints.get(checkpoint_id)
            writes = sorted(self._groups[namespace, "write", checkpoint_id].values())
        if record is None:
            return None
        checkpoint = self._load(record["body"])
        values = self._values(namespace, checkpoint)
        checkpoint["channel_values"] = {channel: self._load(each) for channel, _, each in values}
        return CheckpointTuple(
            config=_config(config, checkpoint_id),
            checkpoint=checkpoint,
            metadata=self._load(record["metadata"]),
            parent_config=_config(config, record["parent"]) if record["parent"] else None,
            pending_writes=[(task, to, self._load(value)) for _, task, _, to, value in writes],
        )

    def list(
        self, config: Any, *, before: Any = None, limit: Any = None, **_: Any
    ) -> Iterator[Any]:
        namespace = config["configurable"].get("checkpoint_ns", "")
        ids = sorted(self._groups[namespace, "checkpoint", ""], reverse=True)
        ids = [each for each in ids if not before or each < before["configurable"]["checkpoint_id"]]
        return (self.get_tuple(_config(config, each)) for each in ids[:limit])

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        where, body = config["configurable"], dict(checkpoint)
        values = body.pop("channel_values")
        records: dict[tuple[str, str, str], Any] = {
            ("value", channel, str(version)): self._dump(values[channel])
            for channel, version in new_versions.items()
            if channel in values
        }
        records["checkpoint", "", body["id"]] = {
            "body": self._dump(body),
            "metadata": self._dump(get_checkpoint_metadata(config, metadata)),
            "parent": where.get("checkpoint_id"),
        }
        self._store(where.get("checkpoint_ns", ""), records)
        return _config(config, body["id"])

    def put_writes(
        self, config: Any, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        where, records = config["configurable"], {}
        namespace, group = where.get("checkpoint_ns", ""), where["checkpoint_id"]
        for position, (channel, value) in enumerate(writes):
            # An error, an interrupt or a reply replaces the last. Any other write is made once.
            index = WRITES_IDX_MAP.get(channel, position)
            name = f"{task_id} {index}"
            if index < 0 or name not in self._groups.get((namespace, "write", group), ()):
                records["write", group, name] = [
                    task_path,
                    task_id,
                    index,
                    channel,
                    self._dump(value),
                ]
        self._store(namespace, records)

    async def aget_tuple(self, config: Any) -> Any:
        return self.get_tuple(config)

    async def alist(self, config: Any, **options: Any) -> AsyncIterator[Any]:
        for each in self.list(config, **options):
            yield each

    async def aput(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        stored = self.put(config, checkpoint, metadata, new_versions)
        await self._run.commit()
        return stored

    async def aput_writes(
        self, config: Any, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        self.put_writes(config, writes, task_id, task_path)

    def _store(self, namespace: str, records: dict[tuple[str, str, str], Any]) -> None:
        with self._lock:
            for (kind, group, name), record in records.items():
                self._groups[namespace, kind, group][name] = record
        self._run.on_loop(partial(self._journal, namespace, records))

    def _journal(self, namespace: str, records: dict[tuple[str, str, str], Any]) -> None:
        for key, record in records.items():
            self._run.put(_RECORD + _key(namespace, *key), record)

    def _values(self, namespace: str, checkpoint: Any) -> Iterator[tuple[str, str, Any]]:
        for channel, version in checkpoint["channel_versions"].items():
            if value := self._groups.get((namespace, "value", channel), {}).get(str(version)):
                yield channel, str(version), value

    def _dump(self, value: Any) -> Sequence[str]:
        return dump(self.serde, value)

    def _load(self, stored: Any) -> Any:
        return load(self.serde, stored)


def dump(serde: Any, value: Any) -> list[str]:
    kind, content = serde.dumps_typed(value)
    return [kind, base64.b64encode(content).decode()]


def load(serde: Any, stored: Any) -> Any:
    return serde.loads_typed((stored[0], base64.b64decode(stored[1])))


def _key(*parts: str) -> str:
    return json.dumps(parts)


def _config(config: Any, checkpoint_id: str) -> dict[str, Any]:
    where = config["configurable"]
    return {
        "configurable": {
            "thread_id": where["thread_id"],
            "checkpoint_ns": where.get("checkpoint_ns", ""),
            "checkpoint_id": checkpoint_id,
        }
    }
