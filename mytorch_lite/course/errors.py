"""Defines the error that users see without a traceback."""


class UserError(Exception):
    """The user can put this right. The message names the cause, and says what to do."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the stack."""
        return [str(self)]
