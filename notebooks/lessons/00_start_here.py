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
# Run each cell with **Shift+Enter**. The first ones take a few seconds, while Python starts.

# %% tags=["setup"]
import numpy as np

from mytorch_lite.checks import check, debug, failing_input, trying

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
# 2. **Where to look**: the line that raised an error, a line in which one small change would
#    make every input pass, or the lines from which a wrong value comes.
# 3. **When it fails**, with a small input that fails.
# 4. **Yours beside torch's**, with the entries that differ marked.
#
# ## Debugging
#
# To look closer, give your answer to `debug`. It runs your code on the input that failed. This
# works for every exercise: for the ops of lesson 01, it runs `forward` and then `backward`.

# %%
debug(cube_gradient)

# %% [markdown]
# There are four ways to see what your code does in that run. Try one now.
#
# - **Print.** Add `print(x, grad)` above your `return`. Run your answer's cell, and then the
#   `debug` cell.
# - **Stop at a line.** Add `breakpoint()` above your `return`, and run the same two cells. Python
#   stops there, and shows a prompt.
# - **Look afterwards.** After the `debug` cell, run `%debug` in a new cell. It shows a prompt at
#   the line where your code ended.
# - **Use JupyterLab's debugger.** Click the bug in the notebook's toolbar. In your answer, click to
#   the left of a line's number. Run the `debug` cell, and press **F9** to go on from that line.
#   Colab and the course's site do not have this debugger.
#
# At a prompt, type `p grad` and Enter to print a variable, and `c` to go on. No other cell can run
# while a prompt is open. Delete `breakpoint()` and `%debug` when you are done.
#
# Now correct your answer, run its cell again, and then the check. Once the check passes, `debug`
# only says so. You can leave its cell where it is.
#
# Any right answer passes, in loops or vectorised, as long as it leaves its inputs unchanged and
# calls neither torch nor the framework's own answer. You may add cells, helpers and imports
# anywhere above an answer. In a class, grading runs the same checks on other random numbers.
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
# A lesson ends with a question to answer in words. To write there, click once on "YOUR ANSWER
# HERE" and press **Enter**. Replace those words by your own, and press **Shift+Enter**.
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
# ## In a browser tab
#
# On the course's site, Python runs inside your browser, where torch cannot run. So the checks use
# results that were recorded from torch, and the cells that use torch show its saved output.
#
# The stop button does nothing there. To stop an endless loop, choose **Kernel > Restart Kernel**.
# There is no terminal, so `export` needs Binder or an install on your computer.
#
# The browser saves your notebooks every few seconds. **Clearing the browser's data clears your
# work**, so keep a copy, as the next section shows.
#
# ## Keeping your work
#
# Binder keeps no files, and ends a server after about ten idle minutes. Before you leave, save
# your notebooks, run this cell, and download the file that it offers. That file also moves your
# work between the site, Binder and your own computer.

# %% tags=["slow"]
from mytorch_lite.course import save_work

save_work()

# %% [markdown]
# In the new place, drag that file into the file browser on the left. In the next cell, remove
# the `#` and the space after it, and run it. It finds the file even if the upload was renamed,
# and never loses an answer. Because this page is open, your saved version of it gets another name:
# `00_start_here_restored`.

# %% tags=["slow"]
from mytorch_lite.course import restore_work

# restore_work()
