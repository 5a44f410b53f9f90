# %% [markdown]
# # Start here
#
# To learn, a neural network needs the derivatives of its error. PyTorch, or **torch** for short,
# finds them all with one call, `loss.backward()`. It can also read many sentences of different
# lengths at once, and waste no work on the short ones. In this course you build both of these on
# NumPy, and then train a model on the framework that you wrote.
#
# You need NumPy and the chain rule. This page takes ten minutes and is not graded. It shows how
# a check reads, how to see your progress, and how to keep your work.
#
# Run each cell with **Shift+Enter**. The first takes a few seconds, because it loads torch.

# %% tags=["setup"]
import numpy as np

from mytorch_lite.checks import check, failing_input, trying

# %% [markdown]
# ## A first exercise
#
# Somewhere in a model, $y = x^3$, and a loss $L$ is computed from $y$. Suppose that you know
# $\partial L / \partial y$, which this course always calls `grad`. The chain rule gives
#
# $$\frac{\partial L}{\partial x}
#   = \frac{\partial L}{\partial y} \cdot \frac{\partial y}{\partial x}.$$
#
# An exercise has two cells. The first holds a function for you to finish, and its docstring says
# all that is asked. The second is a **check**, which tests your function.
#
# Begin with a wrong answer, on purpose: replace the line `raise NotImplementedError()` with
# `return 3 * x**2`. Run that cell, then the check under it.


# %% exercise="cube_gradient"
def cube_gradient(x: np.ndarray, grad: np.ndarray) -> np.ndarray:
    """The gradient of the loss with respect to `x`, where y = x ** 3, entry by entry.

    `grad` is the gradient of the loss with respect to y. It has the shape of `x`, and so has
    the result. Neither argument is changed.
    """
    return grad * 3 * x**2


# %% check="cube_gradient" points=0

# %% [markdown]
# <details><summary>A nudge</summary>
#
# The chain rule has two factors. Which of them is `3 * x**2`?
#
# </details>
# <details><summary>A plan</summary>
#
# Multiply the slope of the cube by the gradient that arrives, entry by entry.
#
# </details>
#
# ## How a check reads
#
# A check runs your answer and torch on the same inputs. If they disagree, it shows:
#
# 1. **What is wrong**, in one line. It names a *likely mistake* only if that mistake would give
#    your results on every input.
# 2. **Where to look**: the line that raised an error, with what its variables held, or a line in
#    which one small change would make every input pass.
# 3. **When it fails**, with a small input that fails and the nearest one that passes.
# 4. **Yours beside torch's**, with the entries that differ marked.
#
# To look closer, take the failing input into a cell of your own, as the next cell does. `args`
# holds the arguments. The second result, `sent`, matters from lesson 01 on: it is the gradient
# that the check sent back into your result. `with trying():` turns an error into a short note, so
# that the cells below still run.

# %%
with trying():
    args, sent = failing_input(cube_gradient)
    print("x and grad:", *args)
    print("your result:", cube_gradient(*args))

# %% [markdown]
# Now mend your answer, run its cell again, and then the check.
#
# Any right answer passes, in loops or vectorised, as long as it leaves its inputs unchanged and
# calls neither torch nor the framework's own answer. To debug, add a `print`: a check shows what
# you printed on the input that failed. You may add cells, helpers and imports anywhere above an
# answer. In a class, grading runs the same checks on other random numbers.
#
# ## Where this leads
#
# Lessons have pictures to play with. This is the one from lesson 07, where you pack sequences of
# different lengths into one array. Change the lengths, and move the slider.

# %% tags=["picture"]
from mytorch_lite.widgets import packing_explorer

packing_explorer()

# %% [markdown]
# Each lesson takes the earlier lessons' material from our framework, `mytorch_lite`. So an
# exercise that you cannot finish never locks you out of the next lesson.
#
# A lesson ends with a question to answer in words. Double-click "YOUR ANSWER HERE" to write there.
#
# ## Coming back
#
# A notebook that you reopen shows what you saved, pictures too. But Python may have started
# again, and forgotten your imports and answers. Choose **Run > Run All Cells** from the menu:
# then you can go on where you stopped, and the pictures have their controls again.
#
# ## Your progress
#
# This table runs the answers in your **saved** notebooks, so save them first (**Ctrl+S**). In a
# terminal, `mytorch-lite progress` prints the same. `mytorch-lite export` turns your
# passing answers into a package of your own, `my_mytorch`, on which the capstone can train.

# %% tags=["slow"]
from mytorch_lite.course import show_progress

show_progress()

# %% [markdown]
# ## Keeping your work on Binder
#
# Binder keeps no files, and ends a server after about ten idle minutes. Before you leave, save
# your notebooks, run this cell, and download the file that it offers.

# %% tags=["slow"]
from mytorch_lite.course import save_work

save_work()

# %% [markdown]
# On your next server, drag that file into the file browser on the left. Remove the `#` below, and
# run the cell. It finds the file even if the upload was renamed, and never loses an answer. This
# page is open, so your saved version of it comes back beside it, as `00_start_here_restored`.

# %% tags=["slow"]
from mytorch_lite.course import restore_work

# restore_work()
