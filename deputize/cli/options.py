"""The options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from deputize.errors import ConfigError
from deputize.settings import Settings


def load_settings(*, model: str | None, **flags: Any) -> Settings:
    """Read the settings, and refuse a misspelt `--model` before anything is started."""
    settings = Settings.load(model=model, **flags)
    if model is not None:
        from deputize.models.sources import open_backend

        open_backend(None, settings)
    return settings


def option(name: str, metavar: str | None, summary: str) -> Any:
    return typer.Option(name, metavar=metavar, help=summary, show_default=False)


def _check_folder(folder: Path | None) -> Path | None:
    if folder and folder.exists() and not folder.is_dir():
        raise ConfigError(f"{folder} is not a folder. --output takes one to save files in.")
    return folder


DocsOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A folder of documents for the worker to search.")
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="M", help="provider:name. Unset means the embedded model.")
]
OutputOption = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="DIR", callback=_check_folder, help="Save the task's files here."
    ),
]
AgentOption = Annotated[str | None, option("--agent", "NAME", "Send it to this agent alone.")]
PlanOption = Annotated[Path | None, option("--plan", "F", "Run this plan, YAML or JSON.")]
InputsOption = Annotated[
    list[str] | None, option("--input", "NAME=TEXT", "An input of the plan, or NAME:=JSON.")
]
ReviewOption = Annotated[
    bool | None,
    option("--review/--no-review", None, "By default, only a planned goal is reviewed."),
]
SecondsOption = Annotated[float | None, option("--max-seconds", "N", "A budget of time.")]
StepsOption = Annotated[int | None, option("--max-steps", "N", "A budget of steps.")]
CallsOption = Annotated[int | None, option("--max-model-calls", "N", "A budget of calls.")]
TokensOption = Annotated[int | None, option("--max-tokens", "N", "A budget of tokens.")]
CostOption = Annotated[float | None, option("--max-cost", "USD", "A budget of dollars.")]
FinalJsonFlag = Annotated[bool, typer.Option("--json", help="Print only the final A2A Task.")]
DetachFlag = Annotated[
    bool, typer.Option("--detach", help="Print the task's id, and do not wait for it.")
]
