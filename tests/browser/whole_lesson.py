"""Steps for going through one lesson after another in the same JupyterLab."""

import re

from tests.answers.masters import answer_sources


def notebook_of(lab):
    return lab.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")


def type_answers(lab, lesson):
    for name, source in answer_sources(lesson).items():
        lab.set_source(name, re.sub(r" *### (BEGIN|END) SOLUTION\n?", "", source))


def close(lab):
    """Close the notebook unsaved, and end its kernel."""
    lab.page.evaluate(
        """async () => { const panel = jupyterapp.shell.currentWidget;
            await panel.sessionContext.shutdown(); panel.dispose() }"""
    )
