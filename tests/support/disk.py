"""Full disks that are a test's own: a limit on a process's files, or a small filesystem."""

import resource
import sys

import pytest

from support.programs import require

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def limit_files(pid, size):
    """Fail a process's writes past `size` bytes of any file, or with None, no longer. 0 is us."""
    limit = resource.RLIM_INFINITY if size is None else size
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))


def on_small_disk(folder, size):
    """The start of a command for which `folder` is an empty filesystem of `size` bytes."""
    isolated = ["--dev-bind", "/", "/", "--die-with-parent"]
    return [require("bwrap"), *isolated, "--size", str(size), "--tmpfs", str(folder)]
