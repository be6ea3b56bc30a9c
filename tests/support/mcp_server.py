"""An MCP server for tests: over stdio, or with a port as its argument over HTTP with a token."""

import os
import sys
from pathlib import Path
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel
from starlette.responses import JSONResponse

server = MCPServer("test", log_level="ERROR")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def whoami() -> str:
    return f"{os.environ.get('WHO')} {os.getpid()} {os.environ.get('NOT_PASSED')}"


@server.tool()
def divide(a: int, b: int) -> float:
    if b == 0:
        raise ToolError("b is zero")
    return a / b


@server.tool(name="die.now")
def die(log: str) -> str:
    with Path(log).open("a") as file:
        file.write("ran\n")
    os._exit(1)


class Party(BaseModel):
    guests: int


def ask_party():
    return Elicit("For how many?", Party)


@server.tool()
def book(log: str, party: Annotated[Party, Resolve(ask_party)]) -> str:
    with Path(log).open("a") as file:
        file.write("booked\n")
    return f"A table for {party.guests}."


@server.resource("notes://menu")
def menu() -> str:
    """Today's menu."""
    return "Soup"


@server.resource("notes://staff/{name}")
def staff(name: str) -> str:
    return f"{name} is in."


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name} warmly."


def guarded(app, url):
    """Wants the token `sesame`, which it issues itself to the client `robot:secret`."""
    answers = {
        "/.well-known/oauth-authorization-server": {
            "issuer": url,
            "authorization_endpoint": f"{url}/authorize",
            "token_endpoint": f"{url}/token",
            "response_types_supported": ["code"],
            "grant_types_supported": ["client_credentials"],
        },
        "/token": {"access_token": "sesame", "token_type": "Bearer", "expires_in": 600},
    }
    wanted = dict.fromkeys(("/mcp", "/sse", "/messages/"), b"Bearer sesame")
    wanted["/token"] = b"Basic cm9ib3Q6c2VjcmV0"

    async def guard(scope, receive, send):
        path, reply = scope.get("path"), app
        if path in wanted and dict(scope["headers"]).get(b"authorization") != wanted[path]:
            reply = JSONResponse({"error": "invalid_client"}, 401, {"WWW-Authenticate": "Bearer"})
        elif path in answers:
            reply = JSONResponse(answers[path])
        await reply(scope, receive, send)

    return guard


if __name__ == "__main__":
    if len(sys.argv) > 1:
        app = server.streamable_http_app()
        app.routes.extend(server.sse_app().routes)
        app = guarded(app, f"http://127.0.0.1:{sys.argv[1]}")
        uvicorn.run(app, port=int(sys.argv[1]), log_level="error")
    else:
        server.run()
