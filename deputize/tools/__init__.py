"""What an agent can do: function tools, MCP servers, the built-in tools and Agent Skills."""
