"""Real servers on loopback, each with a client that checks every answer.

    with Nginx(env=preload_environment()) as server, server.load() as load:
        ...
    assert load.failures == []
"""

import contextlib
import os
import socket
import threading
import time
from pathlib import Path

import harness

LOOPBACK = "127.0.0.1"
REQUESTS_PER_CONNECTION = 20


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def planted_environment(options=""):
    """The library, and before it one that loses a block and grows a list on each accepted connection."""
    plant = harness.compile_program("daemons/plant.c", "-shared", "-fPIC")
    return harness.preload_environment(options) | {"LD_PRELOAD": f"{plant} {harness.LIBRARY}"}


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def expect(stream, wanted):
    got = stream.read(len(wanted))
    if got != wanted:
        raise AssertionError(f"wanted {wanted[:60]!r}, got {got[:60]!r}")


class Load:
    """Clients that work until the `with` block ends, or for harness.TIMEOUT at most."""

    def __init__(self, server, clients):
        self.server = server
        self.counts = [0] * clients
        self.failures = []
        self.stop = threading.Event()
        self.threads = [threading.Thread(target=self.work, args=(client,)) for client in range(clients)]

    @property
    def requests(self):
        return sum(self.counts)

    def work(self, client):
        deadline = time.monotonic() + harness.TIMEOUT
        try:
            while not self.stop.wait(0.001) and time.monotonic() < deadline:
                with self.server.connect() as stream:
                    for _ in range(REQUESTS_PER_CONNECTION):
                        self.server.request(stream, f"{client}-{self.counts[client] % 500}")
                        self.counts[client] += 1
        except (OSError, AssertionError) as failure:
            self.failures.append(repr(failure))

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        harness.wait_until(lambda: all(self.counts) or self.failures, "the first answers")
        return self

    def __exit__(self, *_):
        self.stop.set()
        for thread in self.threads:
            thread.join()


class Server:
    """`prefix` goes before the server's command, as `leaksweep run --` would. `process` is the harness's."""

    def __init__(self, env=None, prefix=()):
        self.folder = harness.scratch_folder()
        self.port = free_port()
        self.process = harness.Process([*prefix, *self.command()], env=env, cwd=self.folder)
        self.pid = self.process.pid

    def __enter__(self):
        with contextlib.ExitStack() as cleanup:
            cleanup.enter_context(self.process)
            harness.wait_until(self.answers, f"{self.program} to answer")
            cleanup.pop_all()
        return self

    def __exit__(self, *exception):
        self.process.__exit__(*exception)

    def answers(self):
        if self.process.ended():
            raise AssertionError(f"{self.program} ended: {self.process.output('stderr')}")
        with contextlib.suppress(ConnectionRefusedError), self.connect() as stream:
            self.request(stream, "first")
            return True
        return False

    @contextlib.contextmanager
    def connect(self):
        with socket.create_connection((LOOPBACK, self.port), harness.TIMEOUT) as connection:
            with connection.makefile("rwb") as stream:
                yield stream

    def load(self, clients=2):
        return Load(self, clients)


class Nginx(Server):
    """A master and two workers, which run as nobody if the master is root."""

    program = "nginx"
    page = b"0123456789abcdef" * 256

    def command(self):
        (self.folder / "page").write_bytes(self.page)
        temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        (self.folder / "nginx.conf").write_text(
            f"""
            daemon off; worker_processes 2; pid nginx.pid; error_log stderr;
            events {{}}
            http {{
                access_log off;
                {" ".join(f"{name}_temp_path {name};" for name in temporary)}
                server {{ listen {LOOPBACK}:{self.port} reuseport; root {self.folder}; }}
            }}"""
        )
        return [self.program, "-e", "stderr", "-p", self.folder, "-c", self.folder / "nginx.conf"]

    def request(self, stream, key):
        stream.write(f"GET /page?{key} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        stream.flush()
        expect(stream, b"HTTP/1.1 200 OK\r\n")
        while stream.readline().strip():
            pass
        expect(stream, self.page)


class Memcached(Server):
    """Two worker threads. It drops to nobody if it starts as root."""

    program = "memcached"

    def command(self):
        user = ["-u", "nobody"] if os.geteuid() == 0 else []
        return [self.program, "-l", LOOPBACK, "-p", self.port, "-U", "0", "-t", "2", "-m", "16", *user]

    def request(self, stream, key):
        value = key * 20
        stream.write(f"set {key} 0 0 {len(value)}\r\n{value}\r\nget {key}\r\n".encode())
        stream.flush()
        expect(stream, f"STORED\r\nVALUE {key} 0 {len(value)}\r\n{value}\r\nEND\r\n".encode())


class Redis(Server):
    program = "redis-server"

    def command(self):
        return [self.program, "--bind", LOOPBACK, "--port", self.port, "--save", ""]

    def request(self, stream, key):
        value = key * 20
        stream.write(f"SET {key} {value}\r\nGET {key}\r\n".encode())
        stream.flush()
        expect(stream, f"+OK\r\n${len(value)}\r\n{value}\r\n".encode())


ALL = [Nginx, Memcached, Redis]
