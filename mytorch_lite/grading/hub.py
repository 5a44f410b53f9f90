"""Writes a course's `hub/` folder: what JupyterHub, the staff's server and the students' need."""

import json
import sysconfig
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole
from mytorch_lite.course.generated import read_files
from mytorch_lite.course.resources import ROOT

_USUAL_EXCHANGE = "/srv/nbgrader/exchange"
_USE_IT = 'load_subconfig("hub/students/nbgrader_config.py")'
_CONFIG = f"""
# This course is on a hub. Its exchange is named in hub/course.json.
c.Exchange.pop("root", None)
{_USE_IT}
"""


def require_exchange(exchange: str) -> None:
    is_url = urlsplit(exchange).scheme in ("http", "https")
    if not is_url and not PurePosixPath(exchange).is_absolute():
        raise UserError(f"--hub takes a folder's full path, or ngshare's URL; got {exchange}")


def write_hub(folder: Path, course_id: str, exchange: str | None = None) -> None:
    """Write the files that are missing. With an `exchange`, also switch the course to it."""
    files = read_files(ROOT / "hub") | {"staff.txt": b"", "students.txt": b""}
    for name, content in files.items():
        if not (folder / "hub" / name).exists():
            write_whole(folder / "hub" / name, content)
    course = {
        "id": course_id,
        "folder": str(folder),
        "commands": sysconfig.get_path("scripts"),
        "exchange": (exchange or _USUAL_EXCHANGE).rstrip("/"),
    }
    write_whole(folder / "hub" / "course.json", json.dumps(course, indent=2) + "\n")
    config = (folder / "nbgrader_config.py").read_bytes()
    if exchange and _USE_IT.encode() not in config:
        write_whole(folder / "nbgrader_config.py", config + _CONFIG.encode())
