"""With this folder on PYTHONPATH, each Python process records its network use and is kept on loopback.

Audit hooks run before the system call, so a blocked attempt never leaves the process.
"""

import ipaddress
import json
import os
import socket
import sys

RECORD = os.environ["NETWORK_GUARD_RECORD"]
# Audit event -> the position of the address, or the host's name, among its arguments.
EVENTS = {
    "socket.bind": 1,
    "socket.connect": 1,
    "socket.sendto": 1,
    "socket.sendmsg": 1,
    "socket.getaddrinfo": 0,
    "socket.gethostbyname": 0,
    "socket.gethostbyaddr": 0,
    "socket.getnameinfo": 0,
}


def record(event, host=None, allowed=True):
    entry = {"event": event, "host": host, "allowed": allowed, "pid": os.getpid(), "command": sys.orig_argv}
    with open(RECORD, "a", encoding="utf-8") as file:  # noqa: PTH123
        file.write(json.dumps(entry) + "\n")


def is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def hook(event, arguments):
    if event not in EVENTS:
        return
    address = arguments[EVENTS[event]]
    if address is None or getattr(arguments[0], "family", None) == getattr(socket, "AF_UNIX", -1):
        return
    host = address[0] if isinstance(address, tuple) else address
    host = host.decode() if isinstance(host, bytes) else host
    record(event, host, is_loopback(host))
    if not is_loopback(host):
        raise PermissionError(f"the test's guard blocked {event} to {host}")


sys.modules["uvloop"] = None  # its sockets would not be audited
record("start")
sys.addaudithook(hook)
