"""The script directory that Alembic needs."""
