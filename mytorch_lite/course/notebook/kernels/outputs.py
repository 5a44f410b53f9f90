"""Makes a cell's outputs fit to be scored and shown."""

from nbformat import NotebookNode, v4

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def error_output(name: str, message: str) -> NotebookNode:
    return v4.new_output("error", ename=name, evalue=message, traceback=[f"{name}: {message}"])


def verdict_only(outputs: list[NotebookNode], reply: dict) -> list[NotebookNode]:
    """Return outputs for a check cell from which nbgrader reads the verdict that the reply gives.

    nbgrader would take a warning for a failure, and a displayed number for a score. A traceback
    would show the checker's own lines.
    """
    verdict = [output for output in outputs if output.output_type == "display_data"][-1:]
    if reply["status"] == "ok":
        return verdict
    name, message = reply["ename"], reply["evalue"]
    if name != "CheckFailed":
        return [error_output(name, message)]
    failure = v4.new_output("error", ename=name, evalue=message, traceback=reply["traceback"])
    return [*(shown for shown in verdict if shown.data.get("text/plain") == message), failure]


def freeze_widgets(outputs: list[NotebookNode]) -> None:
    """With no kernel behind it a widget shows nothing, so leave its still picture."""
    for output in outputs:
        output.get("data", {}).pop(_WIDGET_VIEW, None)


def shorten_errors(outputs: list[NotebookNode], limit: int) -> None:
    for output in outputs:
        if output.output_type == "error":
            output.evalue = output.evalue[:limit]
            output.traceback = [line[:limit] for line in output.traceback]
