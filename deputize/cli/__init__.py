"""The command line.

Each command is the module of its name, which exposes `app: typer.Typer`. It is imported only when
it is called, so that `--help` and completion stay quick.
"""

import atexit
import gc
import importlib
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

COMMANDS = {
    "run": "Hand a goal to the network and watch it being done.",
    "up": "Run the orchestrator, planner, worker and reviewer.",
    "serve": "Run one agent as an A2A service.",
    "agents": "Register agents, and search their skills.",
    "tasks": "Follow, answer, cancel and retry tasks.",
    "approvals": "Decide what other people's tasks ask of your roles.",
    "triggers": "Start runs on a schedule or from a webhook.",
    "console": "Print a sign-in link to the web console.",
    "clients": "Add, cap, rotate and remove OAuth clients.",
    "token": "Print an access token for this home's administrator.",
    "login": "Sign in to a network through its identity provider.",
    "keys": "List and rotate the keys that sign tokens.",
    "usage": "Show runs, tokens and cost by caller, agent or day.",
    "audit": "Show who did what, and what was refused.",
    "card": "Check and show Agent Cards.",
    "mcp": "Serve the network to an editor or an assistant, over stdio.",
    "eval": "Measure an agent, a strategy or the network.",
    "doctor": "Check the setup, and say how to fix it.",
    "init": "Start a new agent, with a test.",
}
_CONTEXT = {"help_option_names": ["--help", "-h"], "max_content_width": 100}


class _LazyGroup(TyperGroup):
    """Lists a placeholder for each command, and swaps in the real one when it is named."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name, summary in COMMANDS.items():
            self.add_command(TyperCommand(name, short_help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, placeholder, rest = super().resolve_command(ctx, args)
        return name, _load(name) if name else placeholder, rest


def _load(name: str) -> Any:
    app: typer.Typer = importlib.import_module(f"{__name__}.{name}").app
    # Grafting gives every command the root's plain help, whatever its module chose.
    root = typer.Typer(add_completion=False, rich_markup_mode=None)
    if len(app.registered_commands) == 1 and not app.registered_callback:
        root.registered_commands = app.registered_commands
        command = typer.main.get_command(root)
    else:
        root.add_typer(app, name=name, no_args_is_help=not app.registered_callback)
        command = typer.main.get_group(root).commands[name]
    command.name = name
    command.help = command.help or COMMANDS[name]
    return command


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"deputize {version('deputize')}")
        raise typer.Exit


app = typer.Typer(
    cls=_LazyGroup,
    no_args_is_help=True,
    context_settings=_CONTEXT,
    # Importing rich takes longer than everything else that `--help` does.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A network of A2A agents that finishes what it starts.

    Try: deputize run "What is 17% of 2,340?"
    """


def main() -> None:
    """Run the command that `sys.argv` names."""
    # Otherwise Python spends a tenth of a second collecting every module as it exits.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # An answer must not be lost to a character that the locale cannot encode.
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        app(prog_name="deputize")
    except Exception as error:
        from deputize.cli.terminal import one_line
        from deputize.errors import DeputizeError
        from deputize.files import DISK_FAULTS

        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup) and len(cause.exceptions) == 1:
            cause = cause.exceptions[0]
        if isinstance(cause, BrokenPipeError):
            _drop_output()  # The reader left, as `head` does.
            sys.exit(1)
        if isinstance(cause, OSError) and cause.errno in DISK_FAULTS:
            _drop_output()
            sys.exit(f"Error: Cannot write to {cause.filename or 'a file'}: {cause.strerror}.")
        if not isinstance(cause, DeputizeError):
            raise
        sys.exit(f"Error: {one_line(str(cause))}")


def _drop_output() -> None:
    """Give up what cannot be written, of which Python would complain as it flushes at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
