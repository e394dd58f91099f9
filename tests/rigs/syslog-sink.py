#!/usr/bin/python3
"""Listen on the Unix socket named by the argument, as syslogd does, and print each message."""
import os
import socket
import sys

os.umask(0)
listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
listener.bind(sys.argv[1])
while True:
    os.write(1, listener.recv(65536).rstrip(b"\0\n") + b"\n")
