# yaml-language-server: $schema=../../docs/schemas/agent.json
# Searches the web and reads pages, through a SearXNG server that has the json format turned on:
#   SEARXNG_URL=http://localhost:8080 deputize serve examples/agents/researcher.yaml
name: researcher
description: Answers questions from the web, with sources.
instructions: Search, read the most promising page, and give its address with your answer.
web_search: {backend: searxng, url: "${SEARXNG_URL}"}
tools: [fetch_url]
