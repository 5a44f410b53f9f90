"""A hub for one course. Each student has a server of their own, and the staff share one more.

The hub runs this as root, so it runs a copy that only root can change: see docs/jupyterhub.md.
"""

import json
import os
from pathlib import Path

c = get_config()  # noqa: F821 (JupyterHub provides it)

HERE = Path(__file__).resolve().parent
COURSE = json.loads((HERE / "course.json").read_text(encoding="utf-8"))
NAME, FOLDER = COURSE["id"], Path(COURSE["folder"])


def logins(file):
    """The hub knows everyone by their login in lower case."""
    return (HERE / file).read_text(encoding="utf-8-sig").lower().split()


staff, students = logins("staff.txt"), logins("students.txt")

# Put a web server with HTTPS in front of this address.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"
c.Authenticator.allowed_users = {*staff, *students}
c.Authenticator.allow_existing_users = False  # whoever leaves the lists cannot log in

c.Spawner.default_url = "/lab"
c.Spawner.environment = {
    "JUPYTER_CONFIG_PATH": str(HERE / "students"),
    "OMP_NUM_THREADS": "1",  # on shared cores, NumPy's threads mostly wait for each other
}

# The staff's server runs in the course's folder, as the account that owns it.
c.JupyterHub.services = [
    {
        "name": NAME,
        "url": "http://127.0.0.1:8010",
        "command": [f"{COURSE['commands']}/jupyterhub-singleuser"],
        "user": FOLDER.owner(),
        "cwd": str(FOLDER),
        "oauth_no_confirm": True,
        "environment": {
            "JUPYTER_CONFIG_PATH": str(HERE / "staff"),
            "JUPYTERHUB_DEFAULT_URL": "/lab",
            "PATH": os.pathsep.join([COURSE["commands"], os.defpath]),
        },
    }
]
c.JupyterHub.load_roles = [
    {"name": "staff", "users": staff, "scopes": [f"access:services!service={NAME}"]}
]

# With ngshare, the exchange is a service of the hub, and no disk is shared.
if "://" in COURSE["exchange"]:
    c.JupyterHub.services.append(
        {
            "name": "ngshare",
            "url": "http://127.0.0.1:8020",
            "command": [
                *("/srv/ngshare/env/bin/python", str(HERE / "ngshare_on_loopback.py")),
                *("--admins", NAME),  # to ngshare, the staff's server is one user
            ],
            "user": "ngshare",
            "display": False,
        }
    )
