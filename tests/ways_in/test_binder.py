"""Binder in parts, with no Docker: its recipe, its environment, postBuild, and every lesson."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mytorch_lite.course.syllabus import LESSONS
from tests.answers.masters import answer_sources
from tests.browser.lab import PATIENCE, chromium, jupyter_lab
from tests.ways_in.checkout import copy_checkout

pytestmark = pytest.mark.binder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """On Binder, the repository is the user's home."""
    return copy_checkout(tmp_path_factory.mktemp("binder") / "home")


@pytest.fixture(scope="module")
def python(home):
    prefix = home.parent / "env"
    create = ["micromamba", "create", "--yes", "--quiet", "-p", prefix, "-f", "environment.yml"]
    subprocess.run(create, cwd=home, check=True)
    path = os.pathsep.join([str(prefix / "bin"), os.defpath])
    subprocess.run([home / "postBuild"], cwd=home, env={"HOME": home, "PATH": path}, check=True)
    yield prefix / "bin" / "python"
    shutil.rmtree(prefix)


@pytest.fixture(scope="module")
def lab(home, python):
    env = {"HOME": str(home), "JUPYTER_CONFIG_DIR": str(home / ".jupyter")}
    with chromium() as browser, jupyter_lab(browser, home, env=env, python=python) as lab:
        lab.server.cpu_affinity(lab.server.cpu_affinity()[:1])  # its kernels inherit this
        yield lab


def test_repo2docker_uses_our_environment_and_runs_post_build(home):
    command = [Path(sys.executable).with_name("repo2docker"), "--no-build", home]
    dockerfile = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "environment-2epy-2d3-2e12-" in dockerfile  # its escaped name for Python 3.12
    update = dockerfile.index('--file "environment.yml"')
    # `pip install -e .` needs the whole repository, and postBuild needs the package.
    assert dockerfile.index("src/ ${REPO_DIR}/") < update < dockerfile.index("./postBuild")


def test_the_server_opens_on_the_first_lesson_with_no_instructors_menu(lab):
    lab.page.goto(lab.url)
    title = lab.page.get_by_role("heading", name="Start here")
    expect(title).to_be_visible(timeout=PATIENCE * 1000)
    menus = lab.page.locator(".lm-MenuBar-itemLabel")
    expect(menus.filter(has_text="Kernel")).to_be_visible()
    assert "Nbgrader" not in menus.all_inner_texts()
    assert lab.page.locator(".jp-Dialog").count() == 0


def test_a_kernel_gets_one_numpy_thread(lab):
    lab.open("my_notebooks/00_start_here.ipynb")
    threads = [kernel.environ().get("OMP_NUM_THREADS") for kernel in lab.server.children()]
    lab.close()
    assert set(threads) == {"1"}


def peak_megabytes(server):
    """What Linux recorded as the most that the server and each of its kernels ever held."""
    processes = [server, *server.children(recursive=True)]
    statuses = "".join(Path(f"/proc/{process.pid}/status").read_text() for process in processes)
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+) kB", statuses))) * 1024 / 1e6


@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_runs_on_one_core_within_its_memory(lab, home, lesson):
    path = f"my_notebooks/{lesson}.ipynb"
    assert "BEGIN SOLUTION" not in (home / path).read_text(encoding="utf-8")
    lab.open(path)
    lab.answer(answer_sources(lesson))
    lab.run_all()
    megabytes = peak_megabytes(lab.server)
    outputs = lab.page.evaluate(
        "() => jupyterapp.shell.currentWidget.model.toJSON().cells.flatMap(c => c.outputs ?? [])"
    )
    lab.close()
    assert [
        out for out in outputs if out["output_type"] == "error" or out.get("name") == "stderr"
    ] == []
    assert "Passed." in str(outputs)
    print(f"{lesson}: {megabytes:.0f} MB with the server")
    assert 100 < megabytes < (1500 if lesson == "14_gpt2" else 1000)
    if lesson == "14_gpt2":  # the real model was loaded, and it learned
        losses = re.findall(r"held-out loss (\d\.\d+)", str(outputs))
        assert float(losses[-1]) < float(losses[0]) - 0.5
