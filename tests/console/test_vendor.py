"""The vendored libraries are what their pinned packages hold."""

import subprocess
import sys

from support.programs import require
from support.services import TESTS


def test_the_libraries_match_their_pins():
    require("npm")
    subprocess.run([sys.executable, TESTS.parent / "scripts/vendor-console", "--check"], check=True)
