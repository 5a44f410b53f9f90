"""Runs a command on what looks like a machine of its own: `make hub` starts this under `unshare`.

Accounts, /srv, /home, ports and processes are all gone when it ends, and the real ones untouched.
"""

import fcntl
import os
import shutil
import socket
import stat
import struct
import subprocess
import sys
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
CHECKOUT = Path(__file__).resolve().parents[2]
STAGE = Path("/mnt")


def mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


def is_private(folder):
    return not folder.stat().st_mode & stat.S_IXOTH


def main():
    assert os.getpid() == 1, "run `make hub`"
    with socket.socket() as loopback:
        fcntl.ioctl(loopback, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    mount("-t", "tmpfs", "-o", "mode=755", "stage", STAGE)
    subprocess.run(["cp", "-a", "/etc", STAGE / "etc"], check=True)
    mount("--bind", STAGE / "etc", "/etc")

    # The accounts need Python and this checkout, which may lie in someone's private folder. Here
    # such a folder is an empty one, but for them.
    programs = [Path(shutil.which(name)).resolve().parent for name in ("node", "chromium")]
    needed = sorted({Path(sys.base_prefix).resolve(), CHECKOUT, *programs})
    for number, path in enumerate(needed):
        (STAGE / str(number)).mkdir()
        mount("--bind", path, STAGE / str(number))
    private = {folder for path in needed for folder in path.parents if is_private(folder)}
    for folder in sorted({*private, Path("/srv"), Path("/home"), Path("/tmp")}):
        if folder.exists():
            mode = "mode=1777" if folder == Path("/tmp") else "mode=755"
            mount("-t", "tmpfs", "-o", mode, "empty", folder)
    for number, path in enumerate(needed):
        path.mkdir(parents=True, exist_ok=True)
        mount("--bind", STAGE / str(number), path)

    os.chdir(CHECKOUT)
    environment = os.environ | {"MYTORCH_LITE_OWN_MACHINE": "1", "TMPDIR": "/tmp"}
    return subprocess.run(sys.argv[1:], env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
