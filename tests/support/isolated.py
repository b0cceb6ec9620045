"""isolated.py SCRIPT|-m NAME|-c CODE ...: `python`, where no real radio can be reached.

UHD and Soapy search the network and USB for radios. So this gives the program a network namespace
with no interface up, and hides the USB devices. It fails if it cannot. With --loopback first, the
namespace's own loopback is up.
"""

import ctypes
import fcntl
import os
import runpy
import socket
import struct
import sys
from pathlib import Path

NEW_MOUNTS, NEW_USER, NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
RECURSIVELY_PRIVATE = 0x4000 | 0x40000


def isolate():
    libc = ctypes.CDLL(None, use_errno=True)

    def check(status):
        if status:
            sys.exit(f"no namespace can be made: {os.strerror(ctypes.get_errno())}")

    maps = {"uid_map": f"{os.getuid()} " * 2 + "1", "gid_map": f"{os.getgid()} " * 2 + "1"}
    if libc.unshare(NEW_NETWORK | NEW_MOUNTS):  # which only root may do
        check(libc.unshare(NEW_USER | NEW_NETWORK | NEW_MOUNTS))
        for name, text in ({"setgroups": "deny"} | maps).items():
            Path("/proc/self", name).write_text(text)
    check(libc.mount(None, b"/", None, RECURSIVELY_PRIVATE, None))
    if Path("/dev/bus/usb").exists():
        check(libc.mount(b"none", b"/dev/bus/usb", b"tmpfs", 0, None))


def switch_loopback_on():
    with socket.socket() as control:
        fcntl.ioctl(control, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP


if __name__ == "__main__":
    isolate()
    for name in ("gnuradio.uhd", "gnuradio.soapy"):
        sys.modules.pop(name, None)  # the other tests' processes are barred from these
    del sys.argv[0]
    if sys.argv[0] == "--loopback":
        del sys.argv[0]
        switch_loopback_on()
    # By its path: this folder is not on the program's.
    runpy.run_path(str(Path(__file__).with_name("forks.py")))["run_as_python"]()
