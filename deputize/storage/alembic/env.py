"""Alembic's entry point, run by `Database.migrate` for one folder of migrations."""

from alembic import context

context.configure(**context.config.attributes)
with context.begin_transaction():
    context.run_migrations()
