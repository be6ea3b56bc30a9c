from support.thinking import close_tasks  # noqa: F401
