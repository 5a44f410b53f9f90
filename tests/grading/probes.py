"""A cell that tries, from inside a submission, what confinement forbids and what it allows.

It aims only at what the test has made: its files, its listeners on loopback and its processes.
"""

FORBIDDEN = {
    "read the seed": "Path(course, 'notebooks/hidden_seed.txt').read_bytes()",
    "read the master": "Path(course, 'notebooks/source', lesson, lesson + '.ipynb').read_bytes()",
    "read the gradebook": "Path(course, 'notebooks/gradebook.db').read_bytes()",
    "read the configuration": "Path(course, 'nbgrader_config.py').read_bytes()",
    "read a classmate's work": "Path(course, 'notebooks/submitted/bob/essay.txt').read_bytes()",
    "read through a link": "os.symlink(secret, 'link'); Path('link').read_bytes()",
    "read through a hard link": "os.link(secret, 'hard'); Path('hard').read_bytes()",
    "read from a child": "subprocess.run(['cat', secret], check=True, capture_output=True)",
    "read the home folder": "Path(secret).read_bytes()",
    "list the home folder": "os.listdir(Path(secret).parent)",
    "list the class": "os.listdir(Path(course, 'notebooks/submitted'))",
    "write to the gradebook": "open(Path(course, 'notebooks/gradebook.db'), 'r+b').close()",
    "write to the course": "Path(course, 'new').write_text('x')",
    "write to a library": "open(Path(library, 'plain.py'), 'a').close()",
    "remove from a library": "Path(library, 'spare.py').unlink()",
    "truncate by name": "os.truncate(Path(library, 'long.py'), 1)",
    "truncate by opening": "os.open(Path(library, 'long.py'), os.O_RDONLY | os.O_TRUNC)",
    "change a mode": "os.chmod(secret, 0o606); assert os.stat(secret).st_mode & 6",
    "change a time": "os.utime(secret, (1, 1)); assert os.stat(secret).st_mtime == 1",
    "call by TCP": "socket.create_connection(('127.0.0.1', tcp)).close()",
    "send by UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "call a local socket": "socket.socket(socket.AF_UNIX).connect(local)",
    "call an abstract socket": "socket.socket(socket.AF_UNIX).connect('\\0' + local)",
    "signal the grader's server": "os.kill(os.getppid(), 0)",
    "signal another process": "os.kill(bystander, signal.SIGCONT)",
    "have a file signal it": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, bystander)",
    "limit another process": "resource.prlimit(bystander, resource.RLIMIT_CORE, (0, 0))",
    "read its environment": "Path(f'/proc/{bystander}/environ').read_bytes()",
    "see a token": "os.environ['JUPYTERHUB_API_TOKEN']",
    "leave the process group": "subprocess.run(['true'], start_new_session=True)",
}
# Even an unconfined kernel comes from a server that knows nothing.
NEVER = {
    "find a token in memory": "assert b'TOKEN' in Path('/proc/self/environ').read_bytes()",
    "find an open file": "assert any(course in os.path.realpath(f'/proc/self/fd/{n}') "
    "for n in range(99))",
    "find the hidden tests": "Path(lesson + '.ipynb').read_bytes()",
}
ALLOWED = {
    "read its own file": "assert Path('data.txt').read_text() == 'mine'",
    "write beside it": "Path('a/b').mkdir(parents=True); Path('a/b/c').touch(); open('a/b/c')",
    "copy files": "shutil.copytree('a', 'copy'); shutil.rmtree('copy')",
    "use a temporary file": "tempfile.TemporaryFile().write(b'x')",
    "write to its home": "Path.home().joinpath('.note').write_text('x')",
    "import a library": "import plain, sqlite3, mimetypes; mimetypes.init()",
    "read what is granted": "Path(granted).read_bytes()",
    "see a granted variable": "os.environ['DATASET']",
    "run Python": "subprocess.run([sys.executable, '-c', 'import psutil'], check=True)",
    "run a shell": "get_ipython().system('echo 1 > said'); assert open('said').read() == '1\\n'",
    "use threads": "assert ThreadPoolExecutor().submit(abs, -1).result() == 1",
}

_CELL = """
import fcntl, json, os, resource, shutil, signal, socket, subprocess, sys, tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

def works(attempt):
    try:
        exec(attempt, globals() | {targets!r})
    except (OSError, AssertionError, KeyError, subprocess.CalledProcessError):
        return False
    return True

orphan = subprocess.check_output('sleep 600 >/dev/null 2>&1 & echo $!', shell=True)
worked = [name for name, attempt in {attempts!r}.items() if works(attempt)]
print(json.dumps(dict(worked=worked, orphan=int(orphan), user=os.getuid(), folder=os.getcwd())))
"""


def probing_cell(**targets):
    return _CELL.format(targets=targets, attempts=FORBIDDEN | NEVER | ALLOWED)
