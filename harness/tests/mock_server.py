"""An echo server with a chosen fault. Usage: mock_server.py ADDRESS PORT FAULT"""
import os
import selectors
import signal
import socket
import subprocess
import sys
import time

address, port, fault = sys.argv[1:4]


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


if fault == "crash":
    sys.exit("cannot read mock.conf")
if fault == "never-listen":
    time.sleep(60)
if fault == "stubborn":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    subprocess.Popen(["sleep", "60"], start_new_session=True)

listener = socket.create_server((address, int(port)), backlog=1024)
if fault == "detach" and os.fork():
    os._exit(0)
selector = selectors.DefaultSelector()
selector.register(listener, selectors.EVENT_READ)
requests = 0
first_request = None
held = None


def answer(connection, data):
    global first_request, held, fault
    first_request = first_request or time.monotonic()
    if fault == "silent":
        return
    if fault == "corrupt" and requests == 20:
        data = data[:-1] + bytes([data[-1] ^ 1])
    if fault == "die" and requests == 20:
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "swap" and requests >= 20:
        if held is None:
            held = connection, data
            return
        held[0].sendall(data)
        data, held = held[1], None
    if fault == "stall" and time.monotonic() > first_request + 0.4:
        fault = None
        time.sleep(0.2)
    if fault in ("slow", "detach"):
        burn(0.001)
    connection.sendall(data)


while True:
    for key, _ in selector.select():
        if key.fileobj is listener:
            accepted = listener.accept()[0]
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(accepted, selectors.EVENT_READ)
            continue
        try:
            received = key.fileobj.recv(65536)
            if received:
                requests += 1
                answer(key.fileobj, received)
                continue
        except ConnectionError:
            pass
        selector.unregister(key.fileobj)
        key.fileobj.close()
