"""The debuggers of lesson 00 stop in a learner's own code, for a function and for an op."""

from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from tests.browser.lab import jupyter_lab, learner_folder

DEBUG, TRYING, POST_MORTEM = "# to debug", "# an example", "%debug  \n"


@dataclass(frozen=True)
class Exercise:
    lesson: str
    name: str
    check: str
    function: str  # in which the mistake is
    call: str
    source: str

    def with_line(self, line):
        return self.source.replace("pass", line)


FUNCTION = Exercise(
    "00_start_here",
    "cube_gradient",
    "check_cube_gradient",
    "cube_gradient",
    "cube_gradient(np.ones(1), np.ones(1))",
    """\
def cube_gradient(x, grad):
    slope, mine = 3 * x**2, 41
    pass
    return slope""",
)
OP = Exercise(
    "01_tensor_ops",
    "Exp",
    "check_Exp_backward",
    "backward",
    "Exp.apply(Tensor([1.0], requires_grad=True)).backward()",
    """\
class Exp(Function):
    @staticmethod
    def forward(ctx, a):
        ctx.result = np.exp(a.data)
        return Tensor(ctx.result)

    @staticmethod
    def backward(ctx, grad):
        slope, mine = ctx.result, 41
        pass
        return Tensor(slope)""",
)


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with jupyter_lab(browser, learner_folder(tmp_path_factory.mktemp("learner"))) as lab:
        yield lab


@pytest.fixture(scope="module", params=[FUNCTION, OP], ids=lambda exercise: exercise.name)
def exercise(request, lab):
    exercise = request.param
    lab.open(f"{exercise.lesson}.ipynb")
    lab.empty_slow_cells()
    for source in (
        POST_MORTEM,
        f"with trying():  {TRYING}\n    {exercise.call}",
        f"debug({exercise.name})  {DEBUG}",
    ):
        lab.add_cell(source, below=exercise.check)
    lab.run("import check")
    yield exercise
    lab.close()


def write(lab, exercise, line):
    lab.set_source(exercise.name, exercise.with_line(line))
    lab.run(exercise.name)


def assert_one_prompt_in_the_answer(lab, cell):
    with lab.running(cell) as output:  # with a second stop, the cell would not end
        prompt = output.locator(".jp-OutputArea-stdin-item:not(.jp-OutputArea-stdin-hiding) input")
        for shown, command in [("--> ", "p mine + 1000"), ("1041", "c")]:
            expect(output).to_contain_text(shown)
            prompt.fill(command)
            prompt.press("Enter")


@pytest.mark.parametrize("line", ["breakpoint()", "import pdb; pdb.set_trace()"])
def test_pdb_stops_in_the_answer(lab, exercise, line):
    write(lab, exercise, line)
    for cell in (DEBUG, exercise.check, TRYING):
        assert_one_prompt_in_the_answer(lab, cell)


@pytest.mark.parametrize("line", ["pass", "np.ones(2).reshape(3)"], ids=["wrong", "raises"])
def test_post_mortem_opens_in_the_answer(lab, exercise, line):
    for cell in (DEBUG, exercise.check, TRYING)[: 2 if line == "pass" else 3]:
        lab.set_source(exercise.name, "1 / 0")  # an older error must not be the one that opens
        lab.run(exercise.name)
        write(lab, exercise, line)
        lab.run(cell)
        assert_one_prompt_in_the_answer(lab, POST_MORTEM)


def test_a_breakpoint_of_jupyterlab_stops_once_in_the_answer(lab, exercise):
    write(lab, exercise, "pass")
    bug = lab.notebook().locator(".jp-DebuggerBugButton")
    bug.click()
    expect(bug).to_have_attribute("aria-pressed", "true")
    answer = lab.cell(exercise.name)
    gutter = answer.locator(".cm-gutter.cm-breakpoint-gutter")
    expect(gutter).to_be_visible()
    last_line = answer.locator(".cm-line").last.bounding_box()
    gutter.click(position={"x": 5, "y": last_line["y"] - gutter.bounding_box()["y"] + 5})
    expect(lab.page.locator(".jp-DebuggerBreakpoint")).to_have_count(1)
    frames = lab.page.locator(".jp-DebuggerCallstackFrame")
    for cell in (DEBUG, exercise.check, TRYING):
        with lab.running(cell):
            expect(frames.first).to_contain_text(exercise.function)
            expect(lab.page.locator(".jp-DebuggerVariables")).to_contain_text("mine")
            lab.page.keyboard.press("F9")
        expect(frames).to_have_count(0)
    bug.click()
    expect(bug).to_have_attribute("aria-pressed", "false")


def test_run_all_goes_past_the_debugging_cells_at_the_next_sitting(lab, exercise):
    lab.set_source(
        POST_MORTEM, f"from mytorch_lite.checks import *\nfailing_input({exercise.name})"
    )
    lab.add_cell("print('the end')", below="failing_input(")
    arriving = "grad.data" if exercise is OP else "grad"
    lab.set_source(exercise.name, exercise.with_line(f"slope = slope * {arriving}"))
    lab.restart_kernel()
    lab.run_all()
    expect(lab.output(DEBUG)).to_contain_text("there is nothing to debug")
    expect(lab.output("the end")).to_have_text("the end")
