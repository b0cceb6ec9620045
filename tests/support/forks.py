"""Starts Python programs in forks of a server that has already imported the slow libraries.

    forks.py SOCKET                              serves, until its standard input closes
    forks.py SOCKET SCRIPT|-m NAME|-c CODE ...   stands in for `python`

The stand-in hands over its streams, folder and environment, passes signals on, and ends as the
program does. The server leaves out CUDA, Qt and GNU Radio, whose threads a fork would lose.
"""

import marshal
import os
import signal
import socket
import sys
from contextlib import suppress

LIBRARIES = """
click dateutil.parser matplotlib.backends.backend_agg matplotlib.figure pymap3d scipy.fft
scipy.interpolate scipy.signal tqdm yaml
"""
PASSED_ON = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def stand_in(address, arguments):
    link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    link.connect(address)
    request = (arguments, os.getcwd(), dict(os.environ))  # noqa: PTH109 (pathlib imports slowly)
    socket.send_fds(link, [marshal.dumps(request)], [0, 1, 2])
    for number in PASSED_ON:
        signal.signal(number, lambda number, _: link.send(bytes([number])))
    status = int(link.recv(16))
    if status < 0:
        if status != -signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)


def reap(*_):
    """Wait for ended forks, so that their time counts as the test run's."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def serve(address):
    """Return only in a fork, with a stand-in's connection."""
    import gc
    import select
    from importlib import import_module

    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(address)
    listener.listen()
    os.close(1)  # tells the tests that they may connect
    os.dup2(2, 1)
    for name in LIBRARIES.split():
        import_module(name)
    import_module("gnuradio.gnsslab").B1Simulator  # noqa: B018
    # These search for real radios. Only isolated.py lets a program import them.
    sys.modules.update({"gnuradio.uhd": None, "gnuradio.soapy": None})
    gc.freeze()  # or each fork would copy every page as it ends
    signal.signal(signal.SIGCHLD, reap)
    while 0 not in select.select([0, listener], [], [])[0]:
        link, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return link
        link.close()
    os._exit(0)


def watch(link, program):
    import threading

    def pass_signals_on():
        with suppress(OSError):  # the program has ended
            while number := link.recv(1):
                os.kill(program, number[0])
            os.kill(program, signal.SIGKILL)  # as the stand-in was

    threading.Thread(target=pass_signals_on).start()
    status = os.waitstatus_to_exitcode(os.waitpid(program, 0)[1])
    try:
        link.send(b"%d" % status)
    finally:
        os._exit(0)


def run_program(link):
    request, streams, *_ = socket.recv_fds(link, 1 << 20, 3)
    if program := os.fork():
        watch(link, program)
    link.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.argv, folder, environment = marshal.loads(request)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[0] = folder
    run_as_python()


def run_as_python():
    """Run the program that `sys.argv` names: SCRIPT, -m NAME or -c CODE."""
    import runpy

    if sys.argv[0] == "-m":
        del sys.argv[0]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    elif sys.argv[0] == "-c":
        exec(sys.argv.pop(1), {"__name__": "__main__"})
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    if sys.argv[2:]:
        stand_in(sys.argv[1], sys.argv[2:])
    run_program(serve(sys.argv[1]))
