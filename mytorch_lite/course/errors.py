"""The error that the command line shows without a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the way out."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the stack."""
        return [str(self)]
