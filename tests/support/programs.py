"""Programs that tests need."""

import os
import shutil
import sys

import pytest


def unavailable(what):
    """Skip the test, except in CI, where nothing skips."""
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def require(program):
    """Return the program's path."""
    return shutil.which(program) or unavailable(f"the program {program}")


def after(code):
    """The start of a command whose process first runs some Python, in place of `preexec_fn`.

    That would fork the tests' process and run gRPC's handlers in the child, whose threads abort it
    when they find their descriptors closed.
    """
    script = f"import os, sys\n{code}\nos.execv(sys.argv[1], sys.argv[1:])"
    return [sys.executable, "-IS", "-c", script]
