"""torch's names on this framework: `python -m mytorch_lite.as_torch SCRIPT [ARGS]`.

`tensor.Tensor` wraps the framework's Tensor, since torch's `.data` is a tensor and ours is an
ndarray. `functions`, `creation` and `functional` are written on the framework's own Tensors, and
`tensor.lift` fits them to the wrapper. `namespace` gives everything the name that torch has for it.
"""
