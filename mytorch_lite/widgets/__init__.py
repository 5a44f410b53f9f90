"""The lessons' interactive pictures. Each is a function that returns a widget; see `toolkit`.

Lessons 05 and 07 to 10 call `concat_explorer()`, `packing_explorer(pack_sequence=None)`,
`padding_explorer()`, `recurrent_explorer()`, `reverse_explorer()` and `span_explorer()`.
"""

__all__: list[str] = []
