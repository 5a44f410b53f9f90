"""`python -m mytorch_lite.as_torch SCRIPT` prints what the script prints on torch."""

import re
import runpy
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import pytest
import torch

from mytorch_lite.course.resources import ROOT

PROGRAMS = Path(__file__).parent / "programs"
FRACTION = r"\d+\.\d+"


def as_torch(*args, **options):
    command = [sys.executable, "-m", "mytorch_lite.as_torch", *map(str, args)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def run_source(source, folder):
    (folder / "script.py").write_text(source, encoding="utf-8")
    return as_torch("script.py", cwd=folder)


@pytest.mark.parametrize("program", sorted(PROGRAMS.glob("*.py")), ids=lambda path: path.stem)
def test_a_program_prints_torchs_losses_and_samples(program, tmp_path, monkeypatch, capsys):
    ours = as_torch(program, tmp_path / "ours.pt")
    assert (ours.returncode, ours.stderr) == (0, "")
    monkeypatch.setattr(sys, "argv", [str(program), str(tmp_path / "theirs.pt")])
    runpy.run_path(str(program), run_name="__main__")
    theirs = capsys.readouterr().out
    assert re.sub(FRACTION, "", ours.stdout) == re.sub(FRACTION, "", theirs)
    numbers = [[float(x) for x in re.findall(FRACTION, text)] for text in (ours.stdout, theirs)]
    assert len(numbers[1]) > 5
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-3)


def test_the_capstones_program_runs_on_a_handout_that_withholds_part_two(tmp_path, capsys):
    lesson = (ROOT / "notebooks/lessons/11_capstone.py").read_text(encoding="utf-8")
    source = re.sub(r"(?m)^# ?", "", re.search(r"(?s)# import torch\n.*?(?=# ```)", lesson)[0])
    exec(source, {})
    withheld = """
from mytorch_lite.nn.softmax import CrossEntropy
def stub(*args): raise NotImplementedError
CrossEntropy.forward = stub
"""
    expected = capsys.readouterr().out.split()[1::2]
    for script in source, withheld + source:
        losses = run_source(script, tmp_path).stdout.split()[1::2]
        assert [*map(float, losses)] == pytest.approx([*map(float, expected)], abs=0.0011)


def test_weights_travel_to_and_from_torch_and_a_whole_model_needs_trust(tmp_path):
    saved = {"part": torch.arange(12).view(3, 4).T[1:], "flag": torch.tensor(True), "step": 3}
    saved |= torch.nn.Linear(2, 3).double().state_dict(keep_vars=True)
    torch.save(saved, tmp_path / "theirs.pt")
    torch.save(Namespace(), tmp_path / "object.pt")
    source = """
import torch
torch.save(torch.load("theirs.pt"), "ours.pt")
model = torch.nn.Sequential(torch.nn.TransformerEncoderLayer(2, 1, 2, 0), torch.nn.GRU(2, 2))
torch.save(model, "model.pt")
x = torch.randn(3, 1, 2)
assert torch.equal(torch.load("model.pt", weights_only=False)(x)[0], model(x)[0])
torch.load("object.pt")
"""
    assert "pass weights_only=False" in run_source(source, tmp_path).stderr.splitlines()[-1]
    torch.testing.assert_close(torch.load(tmp_path / "ours.pt"), saved)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("torch.nn.Conv3d(1, 1, 1)", "torch.nn.Conv3d"),
        ("import torch.fft", "torch.fft"),
        ("from torch.nn import Conv3d", "Conv3d"),
        ("torch.ones(2).cuda()", "cuda"),
        ("torch.nn.GRU(1, 1).all_weights", "GRU.all_weights"),
    ],
)
def test_an_absent_name_ends_the_script_with_one_line(line, name, tmp_path):
    result = run_source(f"import torch\nassert not hasattr(torch, 'fft')\n{line}", tmp_path)
    assert result.returncode == 1
    assert re.fullmatch(rf"script.py, line 3: as_torch does not have .*{name}.*\n", result.stderr)


def test_an_absent_option_ends_the_script_with_one_line(tmp_path):
    result = run_source("import torch\ntorch.nn.Conv1d(2, 2, 1, padding_mode='reflect')", tmp_path)
    assert re.fullmatch(r"script.py, line 2: .* 'padding_mode'.*\n", result.stderr)
