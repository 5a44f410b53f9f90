"""Where kernels are not forks they listen on TCP, and several may start at once."""

import socket

from jupyter_client import AsyncKernelManager

from mytorch_lite.course.notebook.kernels import guarded


def test_kernels_get_ports_that_no_other_kernel_or_program_has(monkeypatch):
    monkeypatch.setattr(guarded, "CAN_FORK", False)
    first, second, third = (AsyncKernelManager() for _ in range(3))
    with guarded.reserve_ports(first), guarded.reserve_ports(second):
        assert len({*first.ports, *second.ports}) == 10
        assert max(first.ports + second.ports) < 32768  # where Linux begins to hand ports out
    with socket.create_server((first.ip, first.hb_port)), guarded.reserve_ports(third):
        assert first.hb_port not in third.ports
