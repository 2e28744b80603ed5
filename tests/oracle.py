"""A real ipykernel, new for each notebook. It is forked from a process that has only imported its libraries."""

import multiprocessing
import os
from contextlib import contextmanager
from pathlib import Path

from jupyter_client import BlockingKernelClient
from jupyter_client.connect import write_connection_file

import mlbank
from mlbank.course.folders import Course
from mlbank.judge.trusted import answer_in, open_exercise

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["ipykernel.kernelapp", "ipykernel.debugger", "matplotlib.figure", "mlbank.judge.trusted"])


def _launch(folder, connection):
    from ipykernel.kernelapp import IPKernelApp
    from matplotlib import rcParams

    os.chdir(folder)
    os.environ["MPLBACKEND"] = rcParams["backend"] = "module://matplotlib_inline.backend_inline"
    IPKernelApp.launch_instance(["-f", connection, "--HistoryManager.hist_file=:memory:", "--log-level=CRITICAL"])


@contextmanager
def kernel(folder):
    """Gives a function that runs a cell, and returns the name of its first error or None."""
    folder.mkdir(parents=True)
    connection = str(folder / "kernel.json")
    write_connection_file(connection, transport="ipc", ip=f"@mlbank-test-{os.urandom(8).hex()}", key=b"test")
    process = FORKS.Process(target=_launch, args=(folder, connection))
    process.start()
    client = BlockingKernelClient(connection_file=connection)
    client.load_connection_file()
    client.start_channels(hb=False)

    def run(source, silent=False):
        errors = []

        def heard(message):
            errors.extend([message["content"]["ename"]] if message["msg_type"] == "error" else [])

        options = {"silent": silent, "store_history": not silent, "allow_stdin": False, "stop_on_error": False}
        reply = client.execute_interactive(source, timeout=120, output_hook=heard, **options)["content"]
        return next(iter(errors), reply.get("ename"))

    try:
        client.wait_for_ready(120)
        yield run
    finally:
        client.stop_channels()
        process.kill()
        process.join()


def verify(assignment, question, namespace):
    """The hidden test, run in the kernel. An answer that raised fails with another error than a wrong one."""
    try:
        mlbank.verify(assignment, question, namespace)
    except AssertionError:
        _key, outcomes = answer_in(namespace, open_exercise(Course.find(Path.cwd()), assignment, ""), question)
        if any(outcome.error for outcome in outcomes):
            raise RuntimeError from None
        raise
