"""Offers the lessons' interactive pictures. `toolkit` shows how one is made."""

from mytorch_lite.widgets.broadcast import broadcast_explorer
from mytorch_lite.widgets.concat import concat_explorer
from mytorch_lite.widgets.derivative import derivative_explorer
from mytorch_lite.widgets.graph import graph_explorer
from mytorch_lite.widgets.indexing import index_explorer
from mytorch_lite.widgets.means import mean_explorer
from mytorch_lite.widgets.memory import memory_explorer
from mytorch_lite.widgets.plot import line_plot
from mytorch_lite.widgets.sequences.layouts import layouts_explorer
from mytorch_lite.widgets.sequences.mask import mask_explorer
from mytorch_lite.widgets.sequences.packing import packing_explorer
from mytorch_lite.widgets.sequences.padding import padding_explorer
from mytorch_lite.widgets.sequences.recurrent import recurrent_explorer
from mytorch_lite.widgets.sequences.reverse import reverse_explorer
from mytorch_lite.widgets.sequences.spans import span_explorer

__all__ = [
    "broadcast_explorer",
    "concat_explorer",
    "derivative_explorer",
    "graph_explorer",
    "index_explorer",
    "layouts_explorer",
    "line_plot",
    "mask_explorer",
    "mean_explorer",
    "memory_explorer",
    "packing_explorer",
    "padding_explorer",
    "recurrent_explorer",
    "reverse_explorer",
    "span_explorer",
]
