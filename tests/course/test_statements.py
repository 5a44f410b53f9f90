import pytest

from mytorch_lite.course.notebook.statements import needed_for, split_cell


@pytest.mark.parametrize(
    "code",
    [
        # A line that ends in `#` is not needed.
        "import a\nimport b #\ndef f(): return a\nf() #",
        "def f(): return 1 #\ndef f(): return 2",
        "k = 1 #\ndef f(): return g()\ndef g(): return k\nk = 2",
        "x = 1 #\ndef f(x): return [x for x in x]\nx = f([]) #",
        "k = 1\nk += 1\nif k: k = 5\ndef f(): return k",
        "t = {}\nt[1] = 2\nt.update(a=1)\nt.get(1) #\nprint(t) #\ndef f(): return t",
        "import np\nnp.append(1) #\nnp.x = 1 #\ndef f(): return np",
        "def f(): pass\ndef wrap(g): return g\nf = wrap(f)",
        "n = 0\ndef f(): global n; n = 1",
        "from m import *\ndef f(): return anything",
        "k = 1\ndef f(): return k\n[k for k in ()] #",
        "B = 1\nclass f(B): pass\nB = 2 #",
    ],
)
def test_an_answer_needs_what_it_reaches_and_no_experiment(code):
    needed = [statement.source for statement in needed_for(["f"], split_cell(code))]
    assert needed == [line for line in code.split("\n") if not line.endswith("#")]


def test_each_statement_has_its_own_text():
    statements = ["@d\ndef f():\n    return 'é'  # why", "a = 'é'", "b = (1,\n 2)", "c = 3"]
    cell = "{}\n{}; {}  # remark\r{}".format(*statements)
    assert [statement.source for statement in split_cell(cell)] == statements


@pytest.mark.parametrize("last", ["y = 2", "%time y = 2"])
def test_lines_are_counted_as_in_the_kernel(last):
    assert [s.node.lineno for s in split_cell(f"\n  \nx = 1\n\n{last}")] == [1, 3]
