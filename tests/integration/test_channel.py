"""A result reaches the launcher from wherever a process has put itself, and what is lost is never clean."""

import contextlib
import os
import signal
import socket
import subprocess

import harness
import host

SYS_SOCKET, SYS_OPENAT = 41, 257
EPERM = 1


class Confinement(host.TestCase):
    def test_without_descriptors_or_leave_to_open_anything(self):
        for steps in ("limit_descriptors=0", f"deny={SYS_OPENAT},{EPERM}", f"forbid={SYS_OPENAT} forbid={SYS_SOCKET}"):
            with self.subTest(steps):
                self.assert_finds_the_leak(host.launch(f"keep leak thread {steps}"))

    def test_after_the_first_thread_has_ended(self):
        self.assert_finds_the_leak(host.launch("keep leak limit_descriptors=0 leave_main call_exit=0"))

    @harness.needs_root
    def test_without_proc(self):
        for step in ("hide_proc", f"change_root={self.folder}"):
            with self.subTest(step):
                self.require_native(step)
                self.assert_finds_the_leak(host.launch(f"keep leak thread {step}"))

    def test_in_a_chroot_in_a_pid_namespace(self):
        unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
        if harness.run([*unshare, "true"]).status != 0:
            self.skipTest("needs user namespaces")
        command = host.steps(f"keep leak thread change_root={self.folder}")
        self.assert_finds_the_leak(harness.launch(*unshare, *command, options=["--only", command[0]]))

    def test_a_program_that_starts_where_it_may_neither_write_nor_connect(self):
        result = host.launch(f"deny={SYS_SOCKET},{EPERM} deny_writing start_bare=posix_spawn")
        self.assert_finds_the_leak(result)

    def test_a_result_that_is_far_larger_than_the_board(self):
        saved = self.folder / "graph.leaks"
        self.assert_finds_the_leak(host.launch("keep leak", "--graph", f"--output={saved}"))
        self.assertGreater(saved.stat().st_size, 1_000_000)


class Launcher(host.TestCase):
    def test_nothing_is_lost_while_it_is_stopped(self):
        script = "echo $$; read line; for i in $(seq 100); do /bin/true; done"
        with host.waiting([harness.LEAKSWEEP, "run", "sh", "-c", script]) as (process, pid):
            os.kill(process.pid, signal.SIGSTOP)
            process.child.stdin.close()
            harness.wait_until(lambda: waits_for_the_board(pid), "a full board")
            os.kill(process.pid, signal.SIGCONT)
            result = process.wait()
        self.assert_status(result, 0)
        self.assertIn("102 processes checked", result.stderr)

    def test_the_board_goes_only_to_those_with_the_token(self):
        command = [harness.LEAKSWEEP, "run", "sh", "-c", "echo $LEAKSWEEP_CHANNEL; read line; true"]
        with harness.Process(command, stdin=subprocess.PIPE) as process, contextlib.ExitStack() as sockets:
            address = harness.wait_until(process.output, "the address").strip()
            token, path = address[:32], address.split(":", 3)[3]
            self.assertEqual(os.stat(os.path.dirname(path)).st_mode & 0o777, 0o700)
            self.assertFalse(any(token[at : at + 6] in path for at in range(27)), "the public name shows the token")
            silent, stranger, member = (sockets.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(3))
            for visitor, password in (silent, ""), (stranger, "0" * 32), (member, token):
                visitor.connect("\0" + path)
                visitor.sendall(password.encode())
            self.assertEqual(socket.recv_fds(stranger, 1, 1)[1], [])
            [board] = socket.recv_fds(member, 1, 1)[1]
            self.addCleanup(os.close, board)
            self.assertRaises(PermissionError, os.ftruncate, board, 0)
            self.assert_status(host.resume(process), 0)


def waits_for_the_board(pid):
    """The process, or a child of it, sleeps on a futex."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/task/{pid}/children") as children:
        for each in [pid, *children.read().split()]:
            with open(f"/proc/{each}/wchan") as place:
                if "futex" in place.read():
                    return True
    return False
