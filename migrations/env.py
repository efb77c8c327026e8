"""Run by `answercache migrate` and at start-up, on a connection that already holds the setup lock."""

from alembic import context

from answercache.storage.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
