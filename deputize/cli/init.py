"""`deputize init`."""

import re
import shlex
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from deputize.cli.terminal import say
from deputize.errors import ConfigError
from deputize.supervisor.launch import AGENTS, ORCHESTRATOR

app = typer.Typer()

_EXAMPLES = {
    "agent.py": {
        "target": "agent:agent",
        "question": "How many words are in 'to be or not'?",
        "tool": "count_words",
        "arguments": '{"text": "to be or not"}',
        "result": "4",
    },
    "agent.yaml": {
        "target": "agent.yaml",
        "question": "What is 6 times 7?",
        "tool": "calculator",
        "arguments": '{"expression": "6 * 7"}',
        "result": "42",
    },
}


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="The agent takes this folder's name.")
    ] = Path(),
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Write YAML, not Python.")] = False,
) -> None:
    """Write a small agent and its test, to start from."""
    name = "-".join(re.findall(r"[^\W_]+", folder.resolve().name.lower()))[:60] or "agent"
    if name in (ORCHESTRATOR, *AGENTS):  # It would share that service's database.
        name = f"my-{name}"
    source = "agent.yaml" if as_yaml else "agent.py"
    example = _EXAMPLES[source]
    paths = [folder / source, folder / "test_agent.py"]
    for path in paths:
        if path.exists():
            raise ConfigError(f"{path} already exists. Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            template = files(__package__).joinpath("templates", f"{path.name}.txt")
            text = Template(template.read_text("utf-8")).substitute(example, name=name)
            path.write_text(text, "utf-8")
    except OSError as error:
        raise ConfigError(f"Cannot write to {folder}: {error.strerror}.") from error
    steps = {
        "pytest": "test it",
        "deputize up": "run a network, in another terminal",
        f"deputize serve {example['target']} --join localhost:8400": "add the agent to it",
        f'deputize run --agent {name} "{example["question"]}"': "",
    }
    say(f"Wrote {paths[0]} and {paths[1]}. Next:\n")
    if folder != Path():
        say(f"  cd {shlex.quote(str(folder))}")
    for command, purpose in steps.items():
        say(f"  {command:<52}# {purpose}" if purpose else f"  {command}")
