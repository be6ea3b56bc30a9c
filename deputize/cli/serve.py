"""`deputize serve`."""

from pathlib import Path
from typing import Annotated

import typer

from deputize.cli import process
from deputize.errors import ConfigError
from deputize.settings import Settings

app = typer.Typer()


@app.command()
def serve(
    target: Annotated[
        str,
        typer.Argument(help="A built-in's name, an agent's or a workflow's file, or module:attr."),
    ],
    host: Annotated[str | None, typer.Option(help="The address to bind.")] = None,
    port: Annotated[int | None, typer.Option(help="The port to bind; 0 takes a free one.")] = None,
    public_url: Annotated[str | None, typer.Option(help="The address that callers use.")] = None,
    card: Annotated[Path | None, typer.Option(help="An AgentExecutor's card.")] = None,
    join: Annotated[str | None, typer.Option(help="Register with the network at this URL.")] = None,
    no_auth: Annotated[
        bool, typer.Option("--no-auth", help="Accept requests without a token. Loopback only.")
    ] = False,
    grpc_port: Annotated[int | None, typer.Option(help="Also serve gRPC, on this port.")] = None,
    safe_to_rerun: Annotated[
        bool, typer.Option("--safe-to-rerun", help="Run again, unasked, what a crash cut off.")
    ] = False,
) -> None:
    """Run one agent as an A2A service."""
    flags = {
        "host": host,
        "port": port,
        "public_url": public_url,
        "no_auth": no_auth or None,
        "grpc_port": grpc_port,
        "safe_to_rerun": safe_to_rerun or None,
    }
    if join is not None:
        flags["url"] = join if "://" in join else f"http://{join}"
    settings = Settings.load(**flags)
    if join is not None and settings.public_url == settings.url:
        # The network would read its own card, and register itself under this agent's name.
        raise ConfigError(
            f"This agent's public URL is that of the network it joins, {settings.url}. "
            "Give its own address with --public-url, or unset DEPUTIZE_PUBLIC_URL."
        )
    if join is not None and settings.issuer is None:
        settings = Settings.load(**flags, issuer=settings.url)
    process.prepare(settings)

    from deputize import hosting
    from deputize.cli.targets import load_service

    service = load_service(target, card)
    process.run(hosting.serve(service, settings, join=settings.url if join else None))
