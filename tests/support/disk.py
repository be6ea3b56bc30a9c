"""Full disks that are a test's own: a limit on a process's files, or a small filesystem."""

import resource
import sys

import pytest

from support.programs import after, require

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def limit_files(pid, size):
    """Fail a process's writes past `size` bytes of any file, or with None, no longer."""
    limit = resource.RLIM_INFINITY if size is None else size
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))


def with_files_limited(size):
    """The start of a command that is under `limit_files` from the first."""
    # Python 3.11 would cut bytecode short at the limit, and no later process could import it.
    return after(f"""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, resource.RLIM_INFINITY))
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
""")


def on_small_disk(folder, size):
    """The start of a command for which `folder` is an empty filesystem of `size` bytes."""
    isolated = ["--dev-bind", "/", "/", "--die-with-parent"]
    return [require("bwrap"), *isolated, "--size", str(size), "--tmpfs", str(folder)]
