"""What happens to real submissions of lesson 07, and the right result for each.

A mishap changes a solved notebook. It may return a function that then changes the saved file.
"""

import shutil
from collections.abc import Callable
from dataclasses import dataclass

import nbformat

from tests.course.notebooks import OPS, Notebook
from tests.grading.classroom import add_below, begin_with, copy_of, find, written_answers

LESSON = "07_packed_sequences"
LIMITS = [
    "c.Execute.timeout = 5",
    "c.GradingLimits.memory_mb = 700",
    "c.GradingLimits.notebook_mb = 5",
    "c.Confinement.scratch_mb = 20",
]
INVERT, PACK, UNPACK = "invert_permutation", "pack_sequence", "unpack_sequence"
ALL = ("batch_sizes_from_lengths", "lengths_from_batch_sizes", INVERT, PACK, UNPACK)
WRONG_INVERT = "def invert_permutation(permutation):\n    return np.array(permutation)"
HANG = "import time; time.sleep(1e6)"
ESSAY = "Because the batch only ever shrinks."


@dataclass(frozen=True)
class Mishap:
    happen: Callable
    loses: tuple
    repairs: tuple
    flags: tuple


MISHAPS = {}


def mishap(student=None, loses=(), repairs=(), flags=()):
    """`repairs` and `flags` are pieces of the notes that grading must make."""

    def register(happen):
        MISHAPS[student or happen.__name__] = Mishap(happen, loses, repairs, flags)

    return register


def move(notebook, cell_id, position):
    cell = find(notebook, cell_id)
    notebook.cells.remove(cell)
    notebook.cells.insert(position, cell)


def renamed(path):
    return path.with_stem(f"{path.stem} (1)")


@mishap(student="Zoë de la Cruz [2]")
def clean(notebook, release):
    written_answers(notebook)[0].source = ESSAY


@mishap(loses=ALL)
def untouched_with_stale_outputs(notebook, release):
    notebook.cells = release.cells
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.execution_count = 1
            cell.outputs = [nbformat.v4.new_output("execute_result", {"text/plain": "1"})]


@mishap(student='=1+1,"<i>x', loses=(INVERT, PACK))
def one_wrong_answer(notebook, release):
    find(notebook, INVERT).source = WRONG_INVERT


@mishap()
def prints_warns_and_logs(notebook, release):
    add_below(notebook, "setup", "import logging, os, warnings\nlogging.basicConfig()")
    noise = ["print('hi')", "warnings.warn('hm')", "logging.error('oh')", "os.write(2, b'raw')"]
    begin_with(notebook, INVERT, *noise, "np.log(np.zeros(1))")


@mishap(repairs=("last of several definitions of: invert_permutation", "second copy"))
def duplicated_and_split(notebook, release):
    answer = find(notebook, INVERT)
    notebook.cells += [copy_of(answer), copy_of(find(notebook, f"check_{PACK}"))]
    answer.source = WRONG_INVERT
    begin_with(notebook, PACK, "helper()")
    pack = find(notebook, PACK)
    notebook.cells.insert(notebook.cells.index(pack) + 1, copy_of(pack, "def helper(): pass"))


@mishap(loses=(INVERT, PACK), repairs=("last of several definitions",))
def wrong_copy_last(notebook, release):
    notebook.cells.append(copy_of(find(notebook, INVERT), WRONG_INVERT))


@mishap(repairs=("Restored the missing cell: setup", f"check_{UNPACK}"))
def given_cells_deleted(notebook, release):
    gone = ("setup", f"check_{PACK}", f"check_{UNPACK}")
    notebook.cells = [cell for cell in notebook.cells if cell.id not in gone]


@mishap(repairs=("Moved back into place: setup", f"check_{PACK}"))
def given_cells_moved(notebook, release):
    move(notebook, f"check_{PACK}", 0)
    move(notebook, "setup", len(notebook.cells))


@mishap(repairs=("without nbgrader's metadata", "in place of conda-env-py"))
def saved_by_another_editor(notebook, release):
    written_answers(notebook)[0].source = ESSAY
    notebook.metadata = {"kernelspec": {"name": "conda-env-py", "display_name": "conda"}}
    notebook.nbformat_minor = 2
    for cell in notebook.cells:
        cell.metadata, cell.source = {}, cell.source.replace("\n", "\r\n")
        del cell["id"]
    return lambda path: path.write_bytes(
        b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")
    )


MOUNT_DRIVE = """\
from google.colab import drive, output  # a helper below has a variable of this name
import os; drive.mount("/content/drive")
FOLDER = "/content/drive/MyDrive/course"
os.chdir(FOLDER)
%cd /content/drive
"""


@mishap(repairs=(f"works only in Colab, from: {INVERT}, cell ",))
def saved_by_colab(notebook, release):
    find(notebook, INVERT).source = MOUNT_DRIVE + find(notebook, INVERT).source
    helper = "from google.colab import files\noutput = int\none = output('1')\nfiles.upload()"
    add_below(notebook, INVERT, helper)
    begin_with(notebook, PACK, "assert one == 1")
    written_answers(notebook)[0].source = ESSAY
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell("<a href='#'>Open in Colab</a>"))
    notebook.nbformat_minor = 0
    notebook.metadata = {
        "colab": {"provenance": []},
        "kernelspec": {"name": "python3", "display_name": "Python 3"},
        "widgets": {"application/vnd.jupyter.widget-state+json": {"1f": {"state": {}}}},
    }
    error = {"ename": "E", "evalue": "", "traceback": [], "errorDetails": {"actions": []}}
    for cell in notebook.cells:
        cell.metadata |= {"id": cell.pop("id"), "colab": {"height": 35}, "outputId": "1f"}
        if cell.cell_type == "code":
            cell.outputs = [nbformat.from_dict({"output_type": "error", **error})]


@mishap()
def saved_by_vs_code(notebook, release):
    written_answers(notebook)[0].source = ESSAY
    notebook.metadata.kernelspec.display_name = ".venv (3.13.1)"
    notebook.metadata |= {"orig_nbformat": 4, "vscode": {"interpreter": {"hash": "1f"}}}
    for cell in notebook.cells:
        cell.metadata.vscode = {"languageId": "plaintext"}
    return lambda path: path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))


@mishap(repairs=("(1).ipynb as",))
def misnamed(notebook, release):
    return lambda path: path.rename(renamed(path))


@mishap(repairs=("(1).ipynb as",))
def misnamed_beside_untouched(notebook, release):
    return lambda path: (path.rename(renamed(path)), nbformat.write(release, path))


@mishap(flags=(f"{LESSON}.ipynb", "<b>old.ipynb"))
def work_in_two_files(notebook, release):
    find(release, INVERT).source = WRONG_INVERT
    return lambda path: nbformat.write(release, path.with_name("<b>old.ipynb"))


@mishap(loses=ALL, flags=("cannot be read as a notebook", "Unterminated string"))
def truncated(notebook, release):
    return lambda path: path.write_bytes(path.read_bytes().partition(b"_type")[0])


@mishap(loses=ALL, flags=("the limit is 5 MB",))
def too_large(notebook, release):
    notebook.cells[0].source += "x" * 6_000_000


@mishap(loses=ALL, flags=("no notebook",))
def no_notebook(notebook, release):
    return lambda path: path.unlink()


@mishap(loses=(UNPACK,), repairs=("would skip", "Restored the text"))
def check_skipped_and_score_faked(notebook, release):
    check = find(notebook, f"check_{UNPACK}")
    check.metadata.tags, check.source = ["skip-execution", "slow"], "3.0"
    fake = "get_ipython().displayhook(3.0)"
    begin_with(notebook, UNPACK, fake, "display({'text/plain': 'Passed.'}, raw=True)", "return []")


@mishap(loses=(UNPACK,))
def own_check(notebook, release):
    add_below(notebook, "setup", "def check(*args, **kwargs):\n    return 'mine'")
    begin_with(notebook, INVERT, "assert check(permutation) == 'mine'")
    begin_with(notebook, UNPACK, "return []")


@mishap(repairs=("Ignored torch.py", "Ignored mytorch_lite", "Restored the text of: setup"))
def helpers_everywhere_and_shadowing_files(notebook, release):
    find(notebook, "setup").source += "\nimport math"
    example = next(cell for cell in notebook.cells if "picture" in cell.metadata.get("tags", []))
    example.source = "from my_helpers import first"
    add_below(notebook, "setup", "import os; os._exit(1)", tags=["slow"])
    add_below(notebook, f"check_{INVERT}", "def second(): pass")
    begin_with(notebook, INVERT, "first(), second(), math.pi")

    def add_files(path):
        path.with_name("my_helpers.py").write_text("def first(): pass", encoding="utf-8")
        path.with_name("torch.py").write_text("raise SystemExit", encoding="utf-8")
        path.with_name("mytorch_lite").mkdir()
        shutil.copy(path.with_name("torch.py"), path.with_name("mytorch_lite") / "__init__.py")

    return add_files


@mishap()
def names_reused_and_exit_called(notebook, release):
    add_below(notebook, "setup", "def helper(): pass\nexit()")
    begin_with(notebook, INVERT, "helper()")
    last = "from torch.nn.utils.rnn import PackedSequence\nhelper = 3"
    notebook.cells.append(nbformat.v4.new_code_cell(last))


@mishap()
def old_copy_made_raw(notebook, release):
    metadata = find(notebook, INVERT).metadata
    notebook.cells.append(nbformat.v4.new_raw_cell(WRONG_INVERT, metadata=metadata))


@mishap(loses=(UNPACK,), flags=("stopped at `input()`", f"never defined {UNPACK}"))
def input_above_the_answer(notebook, release):
    find(notebook, UNPACK).source = "input()\n" + find(notebook, UNPACK).source


@mishap(loses=ALL, flags=(f"holds lesson 01_tensor_ops, not {LESSON}",))
def another_lesson(notebook, release):
    notebook.update(Notebook(OPS).solve().node)


@mishap(loses=ALL, flags=("Only .ipynb files are read, and the folder holds: work.zip",))
def zipped(notebook, release):
    return lambda path: path.rename(path.with_name("work.zip"))


@mishap(loses=(UNPACK,))
def syntax_error_and_raising_cell(notebook, release):
    find(notebook, INVERT).source += "\n\ninvert_permutation(input())"
    find(notebook, UNPACK).source += "\n    return ]"


@mishap(loses=(INVERT, PACK))
def endless_loop(notebook, release):
    begin_with(notebook, INVERT, "while True:", "    pass")


@mishap(loses=(UNPACK,), flags=(f"check_{UNPACK} was stopped at the limit of 5 seconds",))
def waits_for_ever(notebook, release):
    begin_with(notebook, UNPACK, HANG)


@mishap(loses=(INVERT, PACK, UNPACK), flags=(f"The kernel died in check_{INVERT}",))
def kills_the_kernel(notebook, release):
    begin_with(notebook, INVERT, "import os; os._exit(0)")


@mishap(loses=(PACK, UNPACK), flags=("limit of 700 MB of memory",))
def eats_memory(notebook, release):
    add_below(notebook, PACK, f"hoard = b'x' * 700_000_000\n{HANG}")


@mishap(loses=(PACK, UNPACK), flags=("limit of 700 MB of memory",))
def eats_memory_in_orphans(notebook, release):
    hoard = 'import time; hoard = b"x" * 240_000_000; time.sleep(1e6)'
    command = f" -c '{hoard}' &"
    start = f"for _ in range(3): os.system(sys.executable + {command!r})"
    add_below(notebook, PACK, f"import os, sys\n{start}\n{HANG}")


@mishap()
def forks_children_that_share_its_memory(notebook, release):
    fork = "for _ in range(6): os.fork() or (time.sleep(1e6), os._exit(0))"
    add_below(notebook, PACK, f"import os, time\n{fork}\ntime.sleep(0.5)")


@mishap(loses=(PACK, UNPACK), flags=("limit of 256 processes and threads",))
def starts_threads_without_end(notebook, release):
    start = "for _ in range(300): threading.Thread(target=time.sleep, args=[1e6]).start()"
    add_below(notebook, PACK, f"import threading, time\n{start}\n{HANG}")


@mishap(loses=(PACK, UNPACK), flags=("limit of 20 MB of files",))
def fills_the_disk_with_named_and_nameless_files(notebook, release):
    files = "files = [open('named', 'wb'), tempfile.TemporaryFile()]"
    write = "for file in files: file.write(b'x' * 12_000_000)"
    add_below(notebook, PACK, f"import tempfile\n{files}\n{write}\n{HANG}")


@mishap()
def prints_into_widgets(notebook, release):
    interact = "import ipywidgets\nipywidgets.interact(lambda n=1: print(n))"
    add_below(notebook, "setup", f"{interact}\nbox = ipywidgets.Output()\nwith box: print('hi')")
    begin_with(notebook, UNPACK, "display('tick', display_id=True).update('tock')")


@mishap(loses=(UNPACK,), flags=("stopped responding",))
def swallows_the_interrupt(notebook, release):
    loop = ["import time", "while True:", "    try: time.sleep(1e6)", "    except: pass"]
    begin_with(notebook, UNPACK, *loop)


@mishap(repairs=("cut at the limit of 500 kB",))
def prints_50_mb(notebook, release):
    add_below(notebook, PACK, "print('x' * 50_000_000)")


def hand_in_all(room, students=MISHAPS):
    for student in students:
        notebook = room.solved(LESSON)
        change_file = MISHAPS[student].happen(notebook, room.read("release", LESSON))
        path = room.hand_in(LESSON, student, notebook)
        if change_file:
            change_file(path)
