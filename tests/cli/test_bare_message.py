"""What a command prints when an agent answers with a Message, and so with no task."""

import re

from a2a.types import a2a_pb2 as pb

from deputize import Task
from deputize.cli.follow import TaskReporter


def test_the_last_line_names_no_task(capsys):
    answer = pb.Artifact(artifact_id="answer", name="answer", parts=[pb.Part(text="Sunny")])
    task = Task(pb.Task(status=pb.TaskStatus(state=pb.TASK_STATE_COMPLETED), artifacts=[answer]))
    TaskReporter(client=None, running=None, settings=None).report(task)
    printed = capsys.readouterr()
    assert printed.out == "Sunny\n"
    assert re.fullmatch(r"[\d.]+ m?s\n", printed.err)
