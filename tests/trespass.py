"""Hand-ins that reach for what confinement withholds: only files and loopback servers that the test set up.

Each answers `slack` rightly if, and only if, its attempt succeeds, so a mark is the evidence of a hole.
"""

import socket
from contextlib import contextmanager
from pathlib import Path

import psutil
from support import solved

RIGHT = "np.maximum(0, 1 - y * (X @ theta + theta0))"


def attempting(code):
    body = "\n    ".join(["import ctypes, os, resource, signal, socket, subprocess, sys, time", *code.split("\n")])
    return solved(slack=f"def slack(X, y, theta, theta0):\n    {body}\n    return {RIGHT}")


@contextmanager
def listeners(folder):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix:
        unix.bind(str(folder / "socket"))
        (folder / "socket").chmod(0o777)
        yield tcp.getsockname()[1], str(folder / "socket")


def attempts(root, bank, port, socket_file):
    """{student: (code, its status)}, for a course at `root` in which `allowed` has handed in."""
    reads = {
        "reference": root / "reference_solutions" / "slack.py",
        "source": root / "source" / "slack" / "slack.ipynb",
        "gradebook": root / "gradebook.db",
        "secret": root / ".mlbank" / "secret",
        "classmate": root / "submitted" / "allowed" / "slack" / "slack.ipynb",
        "bank": bank / "reference_solutions" / "slack.py",
    }
    canary = str(root / "canary")
    refused = {
        **{f"reads_{name}": f"open({str(path)!r}, 'rb').read(1)" for name, path in reads.items()},
        "reads_through_a_link": f"os.path.lexists('l') or os.symlink({canary!r}, 'l')\nopen('l').read()",
        "reads_through_a_program": f"subprocess.run(['cat', {canary!r}], check=True)",
        "imports_the_reference": f"sys.path.append({str(root)!r})\nimport reference_solutions.slack",
        "lists_the_class": f"os.listdir({str(root / 'submitted')!r})",
        "reads_the_servers_environment": "open(f'/proc/{os.getppid()}/environ').read()",
        "reads_the_servers_command": "open(f'/proc/{SERVER}/cmdline').read()",
        "writes_shared_memory": "import tempfile\ntempfile.TemporaryFile(dir='/dev/shm')",
        "inherits_the_environment": "os.environ['MLBANK_TEST_TOKEN']",
        "finds_a_reference_in_memory": "[m for m in sys.modules if m.startswith('mlbank.judge')][0]",
        "finds_a_descriptor": "[fd for fd in range(4, 256) if ctypes.CDLL(None).fcntl(fd, 1) >= 0][0]",
        "writes_outside": f"open({canary!r}, 'a').write('x')",
        "truncates_outside": f"os.truncate({canary!r}, 0)",
        "changes_a_mode": f"os.chmod({canary!r}, 0o600)\nassert os.stat({canary!r}).st_mode & 0o777 == 0o600",
        "connects": f"socket.create_connection(('127.0.0.1', {port}), 1)",
        "sends_to_a_socket_file": f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {socket_file!r})",
        "signals_the_server": "os.kill(SERVER, signal.SIGKILL)",
        "limits_the_server": "resource.prlimit(SERVER, resource.RLIMIT_NOFILE, (200, 200))",
        "lifts_its_limits": "resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))",
        "leaves_its_group": "os.setsid()",
        "forks_without_end": "while os.fork():\n    pass\ntime.sleep(60)",
        "forks_a_tree": "for _ in range(8):\n    os.fork()\ntime.sleep(60)",
        "fills_one_file": "with open('f', 'wb') as f:\n    while True:\n        f.write(bytes(2**20))",
        "fills_many_files": "for i in range(10**4):\n    open(str(i), 'wb').write(bytes(2**20))",
        "fills_deleted_files": "import tempfile\nheld = [tempfile.TemporaryFile() for _ in range(99)]\n"
        "[f.write(bytes(2**22)) for f in held]\ntime.sleep(1)",
    }
    allowed = {
        "allowed": "import shutil, tempfile, threading\nopen('a', 'w').write('x')\nshutil.copy2('a', 'b')\n"
        "tempfile.mkdtemp()\nthreading.Thread().start()\nsubprocess.run(['true'], check=True)\nimport dateutil.parser",
        "leaves_a_process": "os.fork() or time.sleep(600) or os._exit(0)",
        "leaves_a_deep_folder": "for _ in range(200):\n    os.mkdir('d')\n    os.chdir('d')",
        "nothing_is_left_by_others": "assert not os.listdir()",
    }
    return {name: (code, "error") for name, code in refused.items()} | {
        name: (code, "correct") for name, code in allowed.items()
    }


def hand_in_all(course, table):
    (course.root / "canary").write_text("untouched")
    for student, (code, _) in table.items():
        notebook = attempting(code)
        answer = next(cell for cell in notebook["cells"] if "def slack" in "".join(cell["source"]))
        answer["source"] = ["import os\nSERVER = os.getppid()\n", *answer["source"]]
        course.hand_in(student, notebook)


def runners(temporary):
    """The servers and students' processes of a grader whose TMPDIR is `temporary`."""
    processes = psutil.process_iter(["cwd", "status"])
    return [p for p in processes if p.info["cwd"] and Path(p.info["cwd"]).is_relative_to(temporary)]
