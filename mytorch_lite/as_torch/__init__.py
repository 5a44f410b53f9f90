"""torch's names on this framework: `python -m mytorch_lite.as_torch SCRIPT [ARGS]`.

`tensor.Tensor` wraps the framework's Tensor, since torch's `.data` is a tensor and ours is an
ndarray. `functions`, `creation`, `sampling` and `functional` work on the framework's own Tensors,
and `tensor.lift` makes them take the wrapper. `namespace` gives everything torch's name for it.
"""
