"""Shows a message in a notebook or a terminal, whichever is running."""


def show(text: str, html: str) -> None:
    from IPython import get_ipython  # slow to load, and `mytorch-lite --help` passes by here
    from IPython.display import display

    if get_ipython():
        display({"text/plain": text, "text/html": html}, raw=True)
    else:
        print(text)
