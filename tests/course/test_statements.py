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
    needed = [statement.source for statement in needed_for(["f"], split_cell(code, 1))]
    assert needed == [line for line in code.split("\n") if not line.endswith("#")]
