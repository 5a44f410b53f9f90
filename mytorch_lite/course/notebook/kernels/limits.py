"""What one submission may use. A cell's time is nbgrader's own `Execute.timeout`."""

from traitlets import Integer
from traitlets.config import Configurable


class GradingLimits(Configurable):
    """Set in nbgrader_config.py, as in `c.GradingLimits.memory_mb = 4000`."""

    notebook_seconds = Integer(300, min=1, help="The time for a whole notebook.").tag(config=True)
    memory_mb = Integer(2000, min=1, help="The memory of a notebook's kernel.").tag(config=True)
    output_kb = Integer(500, min=1, help="The output that is kept of a cell.").tag(config=True)
    notebook_mb = Integer(100, min=1, help="The size of a submitted notebook.").tag(config=True)
