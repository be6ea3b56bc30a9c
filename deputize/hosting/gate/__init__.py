"""What every request passes before a service sees it."""

from deputize.hosting.gate.admission import Admission
from deputize.hosting.gate.middleware import Gate
from deputize.hosting.gate.paths import open_path

__all__ = ["Admission", "Gate", "open_path"]
