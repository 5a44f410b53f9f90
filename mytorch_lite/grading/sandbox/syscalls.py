"""The system calls that a confined kernel may make. Any other fails, as one that Linux lacks.

Among those left out are `setsid` and `setpgid`. So all that a submission starts stays in one
process group, which can be measured and killed as a whole.
"""

import errno
import os
import socket
import termios
from collections.abc import Iterator
from functools import cache

from seccompy import Action, ArgCmp, CmpOp, Filter
from seccompy.syscalls import syscall_nr

_ALLOWED = """
    futex read write epoll_wait epoll_pwait epoll_pwait2 poll ppoll select pselect6
    mmap munmap mprotect mremap madvise brk msync mincore membarrier
    close close_range dup dup2 dup3 pipe pipe2 eventfd eventfd2 epoll_create epoll_create1 epoll_ctl
    readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile copy_file_range
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir creat ftruncate fsync fdatasync fadvise64 flock
    rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat rmdir mknod mknodat
    bind listen accept accept4 shutdown sendto recvfrom sendmsg recvmsg
    getsockname getpeername getsockopt setsockopt
    fork vfork execve execveat exit exit_group wait4 waitid kill tgkill
    arch_prctl set_tid_address set_robust_list rseq restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    pause alarm getitimer setitimer timer_create timer_settime timer_gettime timer_delete
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
    getpid getppid gettid getpgid getpgrp getsid getuid geteuid getgid getegid getgroups
    getresuid getresgid getrlimit getrusage getpriority getrandom getcpu uname sysinfo
    sched_yield sched_getaffinity sched_getparam sched_getscheduler
    sched_get_priority_min sched_get_priority_max
"""
# Landlock governs neither a file's mode and owner nor a process's priority. Copying a file and
# starting a thread set them, so these report success and do nothing.
_IGNORED = """
    umask chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat
    sched_setscheduler sched_setparam sched_setaffinity setpriority
"""
_UNSUPPORTED = """
    fallocate listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr
    setxattr lsetxattr fsetxattr
"""
_FORBIDDEN = "connect setsid setpgid truncate"

_INT = 0xFFFF_FFFF  # the upper half of an `int` argument's register means nothing
_NEW_NAMESPACE_OR_SIBLING = 0x7E02_8000  # flags of `clone`
_SOCKET_TYPE = 0xF
_PR_SET_NAME, _PR_GET_NAME = 15, 16
# Copying a descriptor, its flags, and locks. Other commands have a file signal a process.
_FCNTLS = [*range(8), 36, 37, 38, 1030]
_IOCTLS = ["TCGETS", "TIOCGWINSZ", "FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX"]


@cache
def ordinary_work() -> Filter:
    calls = Filter(default=Action.ERRNO | errno.ENOSYS)
    for call in _known(_ALLOWED):
        calls.allow(call)
    for names, error in [(_IGNORED, 0), (_UNSUPPORTED, errno.ENOTSUP), (_FORBIDDEN, errno.EPERM)]:
        for call in _known(names):
            calls.errno(call, error)
    # ZeroMQ asks for the network's interfaces, and aborts on any other answer.
    calls.errno("socket", errno.ENOTSUP, args=[_is(0, socket.AF_NETLINK)])
    for name, alternatives in _conditions().items():
        for call in _known(name):
            for conditions in alternatives:
                calls.allow(call, args=conditions)
            calls.errno(call, errno.EPERM)
    # Setting a file's times is ignored too, but `Path.touch` must not be told that a file exists.
    calls.errno("utimensat", errno.ENOENT, args=[(1, CmpOp.NE, 0), (2, CmpOp.EQ, 0)])
    calls.errno("utimensat", 0)
    return calls


def signals_to(group: int) -> Filter:
    """For a Landlock that cannot tell whom a signal is for: allow the kernel and its own group."""
    calls = Filter(default=Action.ALLOW)
    for name, targets in [("kill", (group, -group, 0)), ("tgkill", (group,))]:
        for target in targets:
            calls.allow(name, args=[_is(0, target & _INT)])
        calls.errno(name, errno.EPERM)
    return calls


def _conditions() -> dict[str, list[list[ArgCmp]]]:
    # With `connect` forbidden, a local stream socket can only wait for the grader to call.
    local_stream = [[_is(0, socket.AF_UNIX), _is(1, socket.SOCK_STREAM, _SOCKET_TYPE)]]

    def not_truncating_unwritable(flags: int) -> list[list[ArgCmp]]:  # allowed before Linux 6.2
        writing = [[_is(flags, mode, os.O_ACCMODE)] for mode in (os.O_WRONLY, os.O_RDWR)]
        return [[_is(flags, 0, os.O_TRUNC)], *writing]

    return {
        "socket": local_stream,
        "socketpair": local_stream,
        "open": not_truncating_unwritable(1),
        "openat": not_truncating_unwritable(2),
        "clone": [[_is(0, 0, _NEW_NAMESPACE_OR_SIBLING)]],
        "fcntl": [[_is(1, command)] for command in _FCNTLS],
        "ioctl": [[_is(1, getattr(termios, request))] for request in _IOCTLS],
        "prctl": [[_is(0, _PR_SET_NAME)], [_is(0, _PR_GET_NAME)]],
        "prlimit64": [[_is(0, 0)]],  # of this process
        # The grader must be able to look into every folder, to measure it and to remove it.
        "mkdir": [[_is(1, 0o700, 0o700)]],
        "mkdirat": [[_is(2, 0o700, 0o700)]],
    }


def _is(argument: int, value: int, mask: int = _INT) -> ArgCmp:
    return ArgCmp(argument, CmpOp.MASKED_EQ, value, mask)


def _known(names: str) -> Iterator[int]:
    """Yield the numbers of the calls that this processor has. ARM lacks some, such as `open`."""
    for name in names.split():
        try:
            yield syscall_nr(name)
        except ValueError:
            continue
