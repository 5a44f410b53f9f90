"""A real JupyterHub, set up by the manual's commands, and the people who use it."""

import ast
import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import requests
import websocket

from tests.grading.classroom import SCRIPTS
from tests.manual.pages import blocks, page

URL, COURSE = "http://127.0.0.1:8000", "autograd101"
TOOLS = Path(sys.prefix) / "hub"  # `make hub` installs the proxy and ngshare here
PASSWORD, TOKEN = secrets.token_hex(8), secrets.token_hex(16)
PATIENCE = 600  # seconds; only a failing test waits this long
MANUAL = page("docs/jupyterhub.md")

_FOR_TESTS = f"""
load_subconfig("jupyterhub_config.py")
c.JupyterHub.services.append({{"name": "tests", "api_token": "{TOKEN}"}})
scopes = ["admin:users", "admin:servers", "tokens"]
c.JupyterHub.load_roles.append({{"name": "tests", "services": ["tests"], "scopes": scopes}})
c.Spawner.http_timeout = c.Spawner.start_timeout = {PATIENCE}
c.Spawner.environment["PYTHONPATH"] = "/srv/handout"
c.Spawner.args = ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None"]
"""


def as_root(script):
    path = os.pathsep.join([str(SCRIPTS), os.environ["PATH"], "/usr/sbin"])
    subprocess.run(["bash", "-exc", script], cwd="/", env=os.environ | {"PATH": path}, check=True)


@contextmanager
def running_hub(exchange):
    assert os.environ.get("MYTORCH_LITE_OWN_MACHINE"), "this makes accounts: run `make hub`"
    people = ("instructor", "ta", "ada", "bob")
    for login in people:
        as_root(f"useradd -l -m -K HOME_MODE=0700 {login}; echo {login}:{PASSWORD} | chpasswd")
    as_root("mytorch-lite handout --lesson 00 --out /srv/handout")
    as_root("".join(blocks("bash", MANUAL)).replace("--hub /srv/nbgrader/exchange", exchange))
    if "://" in exchange:
        accounts = blocks("sh", MANUAL)[0].partition("python3 -m venv")[0]
        as_root(f"{accounts}ln -s {TOOLS / 'ngshare'} /srv/ngshare/env")
    Path("/etc/jupyterhub/tests.py").write_text(_FOR_TESTS, encoding="utf-8")
    path = os.pathsep.join([str(SCRIPTS), str(TOOLS / "node_modules" / ".bin"), os.environ["PATH"]])
    command = [SCRIPTS / "jupyterhub", "-f", "tests.py"]
    hub = subprocess.Popen(command, cwd="/etc/jupyterhub", env=os.environ | {"PATH": path})
    try:
        wait_for(f"{URL}/hub/api/users", TOKEN, hub)
        yield
    finally:
        hub.terminate()
        hub.wait()
        accounts = " ".join([*people, "course", "ngshare"])
        as_root(f"for login in {accounts}; do userdel -f $login || true; done")
        as_root("rm -rf /srv/* /home/* /etc/jupyterhub")


def wait_for(url, token, process=None):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline and not (process and process.poll() is not None):
        with suppress(requests.ConnectionError):
            if call("GET", url, token).status_code == 200:
                return
        time.sleep(0.5)
    raise AssertionError(f"{url} does not answer")


def call(method, url, token, **body):
    headers = {"Authorization": f"token {token}"}
    return requests.request(method, url, headers=headers, json=body or None, allow_redirects=False)


class Person:
    """Someone who is logged in, with a shell on their own server or on the staff's."""

    def __init__(self, login, is_staff=False):
        self.login = login
        self.token = call("POST", f"{URL}/hub/api/users/{login}/tokens", TOKEN).json()["token"]
        self.server = f"{URL}/services/{COURSE}" if is_staff else f"{URL}/user/{login}"
        if not is_staff:
            call("POST", f"{URL}/hub/api/users/{login}/server", TOKEN).raise_for_status()
        wait_for(f"{self.server}/api/status", self.token)
        self._kernel = self.call("POST", "api/kernels").json()["id"]

    def call(self, method, path, **body):
        return call(method, f"{self.server}/{path}", self.token, **body)

    def save(self, path, notebook):
        saved = self.call("PUT", f"api/contents/{path}", type="notebook", content=notebook)
        saved.raise_for_status()

    def run(self, script, fails=False):
        """What a shell script prints."""
        code = f"import subprocess; done = subprocess.getstatusoutput({'set -e; ' + script!r})"
        content = {"code": code, "silent": True, "user_expressions": {"done": "list(done)"}}
        header = {"msg_id": secrets.token_hex(8), "msg_type": "execute_request", "version": "5.3"}
        address = f"{self.server.replace('http', 'ws')}/api/kernels/{self._kernel}/channels"
        headers = {"Authorization": f"token {self.token}"}
        with closing(websocket.create_connection(address, PATIENCE, header=headers)) as channel:
            empty = {"parent_header": {}, "metadata": {}, "channel": "shell"}
            channel.send(json.dumps({"header": header, "content": content, **empty}))
            while (reply := json.loads(channel.recv()))["msg_type"] != "execute_reply":
                pass
        shown = reply["content"]["user_expressions"]["done"]["data"]["text/plain"]
        status, output = ast.literal_eval(shown)
        assert bool(status) == fails, output
        return output
