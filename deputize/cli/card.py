"""`deputize card`."""

import asyncio
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deputize.cli.terminal import JsonFlag, note, one_line, print_json, print_table, say
from deputize.errors import ConfigError

if TYPE_CHECKING:
    from deputize.remote.cards.reading import Reading
    from deputize.settings import Settings

app = typer.Typer()


@app.command()
def check(
    source: Annotated[str, typer.Argument(metavar="FILE|URL", help="A card, or an agent.")],
    as_json: JsonFlag = False,
) -> None:
    """Read a card of any A2A version, and print it in the form of 1.0.

    What was repaired, and what may keep the agent from being called, go to standard error.
    """
    from google.protobuf.json_format import MessageToDict

    from deputize.settings import Settings

    reading, signature = asyncio.run(_read(source, Settings.load()))
    if as_json:
        print_json(MessageToDict(reading.card))
    else:
        print_card(MessageToDict(reading.card), signature=signature)
    print_notes(reading.repairs, reading.warnings)


@app.command()
def show(
    target: Annotated[str, typer.Argument(help="A built-in's name, a YAML file or module:attr.")],
    card: Annotated[Path | None, typer.Option(metavar="F", help="An executor's card.")] = None,
    public_url: Annotated[str | None, typer.Option(metavar="U", help="Its address.")] = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Print the card that `deputize serve TARGET` would publish, as JSON and unsigned."""
    from google.protobuf.json_format import MessageToDict

    from deputize.cli.targets import load_service
    from deputize.hosting import describe
    from deputize.settings import Settings

    settings = Settings.load(public_url=public_url)
    service = load_service(target, card)
    url = settings.public_url or f"http://127.0.0.1:{settings.port or service.port}"
    print_json(MessageToDict(describe(service, settings, url, settings.grpc_port)))


def card_file(source: str) -> Path | None:
    """The file that a command's argument names, or None if it is an address."""
    if source.startswith("file://"):
        from urllib.request import url2pathname

        return Path(url2pathname(source.removeprefix("file://")))
    path = Path(source).expanduser()
    if "://" in source:
        return None
    if path.is_dir() and "/" in source:
        raise ConfigError(f"{source} is a folder. Give a card's file, or an agent's address.")
    # `agents.example.com/card.json` is an address; `cards/mine.json` is a file, maybe misspelt.
    first = path.parts[0] if path.parts else ""
    at_a_host = len(path.parts) > 1 and (
        first == "localhost" or any(c in first[1:-1] for c in ".:")
    )
    named_like_one = path.suffix.lower() in (".json", ".yaml", ".yml") and not at_a_host
    is_file = path.exists() and not path.is_dir()
    return path if is_file or named_like_one or source.startswith(("/", ".", "~")) else None


def print_card(card: dict[str, Any], **more: object) -> None:
    """Print a card's gist, with `more` facts about its agent."""
    capabilities = card.get("capabilities", {})
    facts = [("name", card["name"]), ("description", card["description"])]
    facts += [
        ("version", card["version"]),
        ("provider", card.get("provider", {}).get("organization")),
    ]
    facts += [
        ("interface", f"{each['url']} ({each['protocolBinding']}, A2A {each['protocolVersion']})")
        for each in card["supportedInterfaces"]
    ]
    facts += [
        ("capabilities", ", ".join(name for name, on in capabilities.items() if on is True)),
        *(("extension", each.get("uri")) for each in capabilities.get("extensions", ())),
        ("security", ", ".join(sorted(card.get("securitySchemes", ())))),
        ("input", ", ".join(card["defaultInputModes"])),
        ("output", ", ".join(card["defaultOutputModes"])),
        *((label.replace("_", " "), value) for label, value in more.items()),
    ]
    for label, value in facts:
        if value:
            say(f"{label:<14}{one_line(str(value), 1000)}")
    if skills := card.get("skills"):
        say()
        rows = ([each["id"], each.get("description", "")] for each in skills)
        print_table(["skill", "description"], rows)


def print_notes(repairs: list[str], warnings: list[str]) -> None:
    for repair in repairs:
        note(f"Repaired {one_line(repair)}")
    for warning in warnings:
        note(f"Warning: {one_line(warning)}")


async def _read(source: str, settings: "Settings") -> tuple["Reading", str]:
    from deputize.remote.cards import trust
    from deputize.remote.cards.reading import load_card, read_card

    keys = trust.read_key_file(settings.card_keys) if settings.card_keys else []
    if path := card_file(source):
        document, address = load_card(path, settings.max_card_bytes), None
    else:
        from deputize.remote.cards.finding import find_card, spellings
        from deputize.remote.outbound import Outbound

        # The person at the keyboard chose this address, so it needs no allow-list.
        async with aclosing(Outbound(settings, allow=spellings(source))) as outbound:
            fetched = await find_card(source, outbound)
            document, address = fetched.document, fetched.address
            keys += await trust.published_keys(document, outbound)
    if verified := trust.verify(document, keys):
        signer = verified.key.get("kid", "without an id")
        return read_card(verified.document, address=address), f"verified, with the key {signer}"
    signature = "not verified, for want of its key" if trust.is_signed(document) else "none"
    return read_card(document, address=address), signature
