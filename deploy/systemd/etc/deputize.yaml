# Settings of all four services, and of commands that are run in this folder.
home: /var/lib/deputize
model_cache: /var/cache/deputize
url: http://127.0.0.1:8400
drain_seconds: 20
# Without a model they use the embedded one. A provider's API key goes in model.env.
# model: anthropic:NAME
# docs: /srv/documents
