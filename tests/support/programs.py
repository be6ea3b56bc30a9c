"""Programs that tests need."""

import os
import shutil

import pytest


def unavailable(what):
    """Skip the test, except in CI, where nothing skips."""
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def require(program):
    """Return the program's path."""
    return shutil.which(program) or unavailable(f"the program {program}")
