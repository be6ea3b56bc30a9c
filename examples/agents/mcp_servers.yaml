# yaml-language-server: $schema=../../docs/schemas/agent.json
# Tools from MCP servers. After `pipx install mcp-server-git mcp-server-time`:
#   REPO=/path/to/repository deputize serve examples/agents/mcp_servers.yaml
name: historian
description: Answers questions about a Git repository's history, and about time zones.
instructions: Use the tools to answer. Give the repository's path as ".".
mcpServers:
  git:
    command: mcp-server-git
    args: [--repository, .]
    cwd: ${REPO}
  time:
    command: mcp-server-time
    args: [--local-timezone, UTC]
policy:
  allow: [git__git_log, git__git_show, git__git_status, time__*]
  ask: [git__git_create_branch]
  default: deny
