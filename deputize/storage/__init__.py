"""A service's database, its migrations, and the DBOS runtime on top of it."""
