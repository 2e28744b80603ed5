"""Landlock for files, seccomp for what Landlock leaves open, and resource limits. See docs/confinement.md."""

import ctypes
import errno
import os
import pwd
import resource
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from mlbank import Problem
from mlbank.course.settings import Settings
from mlbank.run.wire import Setup

STARTUP = Path(__file__).parent / "startup"  # Every confined Python imports its sitecustomize.
LINUX = sys.platform == "linux"
_libc = ctypes.CDLL(None, use_errno=True)
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
CAP_DAC_READ_SEARCH = 2
COVERS_TRUNCATION, SCOPED_SIGNALS = 3, 6  # the versions of Landlock that brought these
UNKNOWN_CALL = -1

SYSTEM = """/usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/bin /usr/local/lib /usr/local/share /bin
/lib /lib64 /etc/ld.so.cache /etc/localtime /etc/fonts /etc/mime.types /proc/cpuinfo /proc/meminfo
/proc/stat /proc/loadavg /sys/devices/system/cpu /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us
/sys/fs/cgroup/cpu/cpu.cfs_period_us /etc/os-release /dev/urandom /dev/random /dev/zero"""

# Networks, other processes, the kernel, and things that would outlive the run or dodge its limits.
REFUSED = """socket socketcall ipc connect bind listen io_uring_setup ptrace process_vm_readv process_vm_writev
process_madvise pidfd_getfd kcmp perf_event_open bpf userfaultfd unshare setns mount umount2 pivot_root chroot
fsopen open_tree open_by_handle_at keyctl add_key request_key shmget shmat shmctl msgget msgsnd msgrcv msgctl
semget semop semtimedop semctl mq_open mq_unlink memfd_create memfd_secret setsid setpgid ioprio_set
syslog inotify_add_watch fanotify_init migrate_pages move_pages setpriority sched_setscheduler
sched_setparam sched_setattr"""
# Landlock does not cover a file's mode, owner or times. Ordinary copying sets them, so pretend to.
IGNORED = """chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat futimesat setxattr lsetxattr
fsetxattr removexattr lremovexattr fremovexattr"""
# Callers fall back from these to calls that a filter can inspect. Numbers from 424 up are the same on every
# processor, and libseccomp may be too old to know the names: fchmodat2, setxattrat, removexattrat, file_setattr.
ABSENT: list[str | int] = ["clone3", "openat2", "fallocate", 452, 463, 466, 469]
SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"


def landlock_version() -> int:
    if not LINUX:
        return 0
    import py_landlock

    try:
        return int(py_landlock.get_abi_version())
    except (py_landlock.LandlockError, OSError):
        return 0


def obstacle() -> str:
    """Why this system cannot confine student code; empty if it can."""
    if not LINUX:
        return "confinement needs Linux"
    if not landlock_version():
        return "this kernel or container does not offer Landlock (Linux 5.13 or later)"
    try:
        import pyseccomp  # noqa: F401
    except (RuntimeError, OSError):
        return "the system library libseccomp is not installed"
    return ""


def require_confinement(settings: Settings) -> None:
    if settings.confine and not settings.run_as and (reason := obstacle()):
        raise Problem(
            f"Student code cannot be confined here: {reason}. Grade on Linux (WSL 2, a container or a virtual "
            "machine will do) or, if you trust every hand-in, set `c.MLBank.confine = False` in nbgrader_config.py."
        )


def prctl(option: int, *args: int) -> None:
    if LINUX and _libc.prctl(option, *map(ctypes.c_ulong, (*args, 0, 0, 0, 0)[:4])):
        raise OSError(ctypes.get_errno(), f"prctl {option} failed")


def readable(setup: Setup) -> Iterator[Path]:
    """The system and Python's libraries, less whatever is hidden."""
    hidden = [Path(path).resolve() for path in setup.hidden]
    prefixes = {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}
    python = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "share", "pyvenv.cfg")]
    others = [Path(path).resolve() for path in (*SYSTEM.split(), *setup.path)]
    # Python's libraries may lie inside the course. Nothing else there becomes readable by being on sys.path.
    others = [p for p in others if p.name == "site-packages" or not any(map(p.is_relative_to, hidden))]
    for root in {path.resolve() for path in (STARTUP, *python, *others, *map(Path, setup.readable))}:
        yield from _around(root, hidden)


def _around(root: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """Landlock only allows, so hiding a folder means allowing each of its neighbours."""
    if root in hidden or not os.path.exists(root):
        return
    if not any(secret.is_relative_to(root) for secret in hidden):
        yield root
        return
    for entry in root.iterdir():
        if not entry.is_symlink():
            yield from _around(entry, hidden)


def _system_call_rules(landlock: int) -> Iterator[tuple[Any, ...]]:
    """Each rule's action, system call and conditions."""
    import pyseccomp as sc

    def having(position: int, value: int, mask: int = 0xFFFFFFFF) -> sc.Arg:
        return sc.Arg(position, sc.MASKED_EQ, mask, value)

    refuse = sc.ERRNO(errno.EPERM)
    new_user_namespace, set_flags, set_attributes, datagram = 0x10000000, 0x40086602, 0x401C5820, 2
    yield from ((refuse, name) for name in REFUSED.split())
    yield from ((sc.ERRNO(0), name) for name in IGNORED.split())
    yield from ((sc.ERRNO(errno.ENOSYS), name) for name in ABSENT)
    yield from ((refuse, name, sc.Arg(0, sc.NE, 0)) for name in ("prlimit64", "sched_setaffinity"))
    yield refuse, "clone", having(0, new_user_namespace, new_user_namespace)
    yield refuse, "prctl", having(0, PR_SET_PDEATHSIG)
    yield refuse, "socketpair", having(1, datagram, datagram)  # These can address any socket file.
    yield from ((refuse, "ioctl", having(1, request)) for request in (set_flags, set_attributes))
    if landlock < SCOPED_SIGNALS:
        yield from ((refuse, name) for name in SIGNALS.split())
        yield from ((refuse, "fcntl", having(1, set_owner)) for set_owner in (8, 15))
        yield from ((refuse, "ioctl", having(1, set_owner)) for set_owner in (0x8901, 0x8902))
    if landlock < COVERS_TRUNCATION:
        yield refuse, "truncate"
        for name, flags in (("open", 1), ("openat", 2)):
            for mode in (os.O_RDONLY, os.O_ACCMODE):
                yield refuse, name, having(flags, os.O_TRUNC | mode, os.O_TRUNC | os.O_ACCMODE)


def system_call_filter(landlock: int) -> bytes:
    """The compiled filter. That takes libseccomp milliseconds, so the server does it, and not every child."""
    import pyseccomp as sc

    program = sc.SyscallFilter(sc.ALLOW)
    for action, call, *conditions in _system_call_rules(landlock):
        # Other negative numbers stand for calls that a processor lacks or reaches indirectly. libseccomp sees to those.
        if isinstance(call, int) or sc.resolve_syscall(sc.Arch.NATIVE, call) != UNKNOWN_CALL:
            program.add_rule(action, call, *conditions)
    with tempfile.TemporaryFile() as file:
        program.export_bpf(file)
        file.seek(0)
        return file.read()


class Confinement:
    """Prepared once in the server, and entered by each child."""

    def __init__(self, setup: Setup, scratch: Path) -> None:
        self.setup = setup
        self.user = pwd.getpwnam(setup.run_as) if setup.run_as else None
        if self.user:
            os.chown(scratch, self.user.pw_uid, self.user.pw_gid)
        # Another user's rights confine too, so there Landlock and seccomp are extras, used where they are present.
        self.strict = setup.confine and not (self.user and obstacle())
        self.ruleset: Any = self._ruleset(scratch) if self.strict else None
        self.filter = b""
        with nullcontext() if self.strict else suppress(ImportError, RuntimeError, OSError):
            self.filter = system_call_filter(setup.landlock) if setup.confine else b""

    def _ruleset(self, scratch: Path) -> Any:
        from py_landlock import AccessFs as Fs
        from py_landlock import abi, landlock_sys

        version = abi.ABIVersion(self.setup.landlock)
        handled = abi.get_supported_fs(version)
        attributes = landlock_sys.RulesetAttr()
        attributes.handled_access_fs = handled
        attributes.scoped = abi.get_supported_scope(version)
        ruleset = landlock_sys.create_ruleset(attributes)
        paths = list(readable(self.setup))
        rules = [(path, Fs.READ_FILE | Fs.EXECUTE | Fs.READ_DIR * path.is_dir()) for path in paths]
        # An import lists its folder, also where something in that folder is hidden.
        split = {path.parent for path in paths}
        for folder in {Path(entry).resolve() for entry in self.setup.path}:
            rules += [(folder, Fs.READ_DIR)] if folder in split else []
        rules += [(Path(os.devnull), Fs.READ_FILE | Fs.WRITE_FILE), (scratch, ~(Fs.MAKE_CHAR | Fs.MAKE_BLOCK))]
        for path, access in rules:
            rule = landlock_sys.PathBeneathAttr()
            rule.allowed_access, rule.parent_fd = access & handled, os.open(path, os.O_PATH)
            landlock_sys.add_rule(ruleset, rule)
            os.close(rule.parent_fd)
        return ruleset

    def enter(self) -> None:
        limits = {resource.RLIMIT_FSIZE: self.setup.disk, resource.RLIMIT_CORE: 0, resource.RLIMIT_NOFILE: 256}
        for kind, most in (limits | ({resource.RLIMIT_DATA: self.setup.memory} if LINUX else {})).items():
            hard = resource.getrlimit(kind)[1]
            most = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(kind, (most, most))
        if self.user:
            os.setgroups([])
            os.setgid(self.user.pw_gid)
            os.setuid(self.user.pw_uid)
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        prctl(PR_SET_NO_NEW_PRIVS, 1)
        if self.strict:
            self._enter_landlock()
        if self.filter:
            program = _Program(len(self.filter) // 8, self.filter)
            with nullcontext() if self.strict else suppress(OSError):
                prctl(PR_SET_SECCOMP, 2, ctypes.addressof(program))

    def _enter_landlock(self) -> None:
        from py_landlock.landlock_sys import restrict_self

        # Root keeps one power: to reach a Python that lies in another user's folder.
        keep = (os.geteuid() == 0 and self._capabilities() & 1 << CAP_DAC_READ_SEARCH) or 0
        if _libc.capset(_CAPABILITY_HEADER, (ctypes.c_uint32 * 6)(keep, keep)):
            raise OSError(ctypes.get_errno(), "capset failed")
        restrict_self(self.ruleset, None)

    @staticmethod
    def _capabilities() -> int:
        sets = (ctypes.c_uint32 * 6)()
        _libc.capget(_CAPABILITY_HEADER, sets)
        return sets[0]


_CAPABILITY_HEADER = (ctypes.c_uint32 * 2)(0x20080522, 0)


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))
