"""Editors' files of MCP servers, each in the form that its maker documents."""

import json
from pathlib import Path

import pytest

from deputize.errors import ConfigError
from deputize.tools.mcp.editors import read_servers

URL = "https://crm.test/mcp"
TOOLS = ["read", "write", "delete_all"]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "sesame")

    def read(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(content, indent=1), encoding=encoding)
        return {name: each for name, each in read_servers(path).items() if not each.disabled}

    return read


def offered(server):
    return list(filter(server.offers, TOOLS))


@pytest.mark.parametrize(
    ("keys", "tools"),
    [
        ({}, TOOLS),
        ({"disabledTools": ["write"], "alwaysAllow": ["read"]}, ["read", "delete_all"]),
        ({"includeTools": ["read", "write"], "excludeTools": ["write"]}, ["read"]),
        ({"disabledTools": ["write"], "excludeTools": ["delete_*"]}, ["read"]),
        ({"type": "local", "tools": ["*"]}, TOOLS),
        ({"type": "local", "tools": ["read"]}, ["read"]),
        ({"tools": []}, []),
    ],
)
def test_a_tool_that_was_turned_off_is_not_offered(read, keys, tools):
    assert offered(read("mcp.json", {"mcpServers": {"a": {"command": "x", **keys}}})["a"]) == tools


def test_vs_code(read, tmp_path, caplog):
    (tmp_path / ".env").write_text('# Ours\nexport A="1 2"\nB=${KEY}\nC=file\nD=file\n')
    local = {
        "type": "stdio",
        "command": "${workspaceFolder}${/}serve",
        "args": ["${workspaceFolderBasename}", "${userHome}${pathSeparator}x"],
        "env": {"C": "${env:KEY}", "D": None, "E": 3},
        "envFile": "${workspaceFolder}/.env",
        "dev": {"watch": "src/**/*.ts"},
        "sandboxEnabled": True,
    }
    remote = {"type": "sse", "url": URL, "oauth": {"clientId": "editor"}}
    file = {"inputs": [], "servers": {"a": local, "b": remote}}
    a, b = read(".vscode/mcp.json", file, "utf-16").values()
    assert (a.command, a.cwd) == (str(tmp_path / "serve"), str(tmp_path))
    assert a.args == [tmp_path.name, str(Path.home() / "x")]
    assert a.environment() == {"A": "1 2", "B": "${KEY}", "C": "sesame", "E": "3"}
    assert "without the editor's sandbox" in caplog.text
    assert (b.type, b.oauth) == ("sse", None)
    assert read(".vscode/settings.json", {"editor.tabSize": 2, "mcp": file})["a"] == a


def test_cursor(read, tmp_path):
    local = {"command": "python", "args": ["${workspaceFolder}/a.py"], "envFile": ".env"}
    remote = {"url": URL, "auth": {"CLIENT_ID": "${env:NOT_SET}"}}
    a, b = read(".cursor/mcp.json", {"mcpServers": {"a": local, "b": remote}}).values()
    assert (a.args, a.env_file, b.url) == ([f"{tmp_path}/a.py"], f"{tmp_path}/.env", URL)


def test_claude_code_counts_milliseconds_and_cline_seconds(read, tmp_path):
    entry = {"command": "x", "args": ["${NOT_SET:-3}", "$KEY", "{env:KEY}"], "timeout": 3000}
    off = {"command": "${NOT_SET}", "disabled": True}
    [claude] = read(".mcp.json", {"mcpServers": {"a": entry}}).values()
    [cline] = read("cline_mcp_settings.json", {"mcpServers": {"a": entry, "b": off}}).values()
    assert (claude.timeout, cline.timeout) == (3, 3000)
    assert (claude.args, claude.cwd) == (["3", "$KEY", "{env:KEY}"], str(tmp_path))


def test_windsurf(read, tmp_path):
    (tmp_path / "token").write_text("barley\n")
    entry = {"serverUrl": URL, "headers": {"A": f"Bearer ${{file:{tmp_path}/token}}"}}
    [server] = read("mcp_config.json", {"mcpServers": {"a": entry}}).values()
    assert (server.url, server.headers) == (URL, {"A": "Bearer barley"})


def test_gemini(read, tmp_path):
    entry = {"command": "x", "env": {"A": "$KEY"}, "cwd": "./a", "timeout": 30000, "trust": False}
    servers = {"a": entry, "b": {"httpUrl": URL}, "c": {"url": URL}}
    file = {"mcp": {"allowed": ["a", "b"], "excluded": ["b"]}, "mcpServers": servers}
    [server] = read(".gemini/settings.json", file).values()
    assert (server.env, server.cwd, server.timeout) == ({"A": "sesame"}, f"{tmp_path}/a", 30)


@pytest.mark.parametrize("version", [1, 2])
def test_opencode(read, version):
    local = {"type": "local", "command": ["npx", "-y", "a"], "environment": {"A": "{env:KEY}"}}
    remote = {"type": "remote", "url": URL, "oauth": False, "timeout": 5000}
    servers = {"a": local, "b": remote, "c": {"enabled": False}, "d": remote, "team-e": remote}
    file = {
        "mcp": servers if version == 1 else {"servers": servers},
        "tools": {"write": False, "b_write": False, "d": False, "team*": False},
        "permission": {"*_delete_*": "deny", "a_read": "allow"},
    }
    a, b, e = read("opencode.json", file).values()
    assert (a.command, a.args, a.env, b.timeout) == ("npx", ["-y", "a"], {"A": "sesame"}, 60)
    assert list(map(offered, (a, b, e))) == [["read", "write"], ["read"], []]


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"disabledTools": "write"}, "line 3: .*`disabledTools` must be a list"),
        ({"disabledtools": ["write"]}, "did you mean 'disabledTools'"),
        ({"excludedTools": ["write"]}, "did you mean 'excludeTools'"),
        ({"cwd": "${config:python.home}"}, "line 5: cwd: only an editor"),
        ({"cwd": "${file:nowhere}"}, "line 5: cwd: Cannot read"),
        ({"type": "ws"}, "line 5: type"),
        ({"oauth": {"issuer": URL, "clientId": "a"}}, "unknown key 'clientId'"),
    ],
)
def test_what_cannot_be_followed_is_refused(read, keys, why):
    with pytest.raises(ConfigError, match=why):
        read("mcp.json", {"mcpServers": {"a": {"command": "x", **keys}}})
