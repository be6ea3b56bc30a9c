"""A stdio server of MCP 2025-06-18, with no SDK, so that it can answer with anything."""

import json
import sys
from pathlib import Path

ANY = {"type": "object"}
TOOLS = [
    {"name": "say", "inputSchema": ANY, "outputSchema": ANY | {"$ref": "#/$defs/Missing"}},
    {"name": "list", "inputSchema": {}, "outputSchema": {"type": "array"}, "description": None},
    {"description": "It has no name."},
    {"name": "order", "inputSchema": ANY},
    {"name": "later", "inputSchema": ANY},
]
asking, waiting = {}, []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def said(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


def call(number, name, arguments):
    match name:
        case "order":
            with Path(arguments["log"]).open("a") as log:
                log.write("began\n")
            asking[f"q{number}"] = number
            form = {"message": arguments["ask"], "requestedSchema": arguments["schema"]}
            send(id=f"q{number}", method="elicitation/create", params=form)
            while waiting and not arguments.get("crowded"):
                send(id=waiting.pop(), result=said("At last."))
        case "later":
            waiting.append(number)
            Path(arguments["log"]).touch()
        case _:
            if arguments.get("give_up"):
                for question in list(asking):
                    send(method="notifications/cancelled", params={"requestId": question})
                    send(id=asking.pop(question), result=said("Timed out.", isError=True))
            send(id=number, result=arguments.get("result", {}))


for message in map(json.loads, sys.stdin):
    number, params = message.get("id"), message.get("params")
    match message.get("method"):
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "old", "version": "1"}}
            send(id=number, result={"protocolVersion": "2025-06-18", **about})
        case "tools/list":
            send(id=number, result={"tools": TOOLS})
        case "tools/call":
            call(number, params["name"], params.get("arguments", {}))
        case None if number in asking:
            send(id=asking.pop(number), result=said(json.dumps(message["result"])))
            while waiting:
                send(id=waiting.pop(), result=said("At last."))
        case str() if number is not None:
            send(id=number, error={"code": -32601, "message": "Method not found"})
