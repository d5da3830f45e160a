"""Another user can neither read our results, nor plant some, nor steer where we write."""

import os
import shutil

import harness
import host




class Channel(host.TestCase):
    def test_temporary_files_are_private_and_go_away(self):
        command = [harness.LEAKSWEEP, "run", *host.steps("keep say_pid wait_for_eof")]
        with host.waiting(command, env={"TMPDIR": self.folder}, umask=0) as (process, _):
            self.assertEqual({entry.stat().st_mode & 0o077 for entry in self.folder.iterdir()}, {0})
            self.assert_status(host.resume(process), 0)
        self.assertEqual(list(self.folder.iterdir()), [])


class Files(host.TestCase):
    def test_a_saved_file_holds_no_block_contents_and_no_environment(self):
        saved = self.folder / "saved.leaks"
        host.launch("keep garbage=1", "--graph", "-o", saved, env={"PASSWORD": "open-sesame"})
        content = saved.read_bytes()
        for secret in (b"\xee" * 8, bytes(range(0xB0, 0xB8)), b"open-sesame"):
            self.assertNotIn(secret, content)

    @harness.needs_root
    def test_another_users_link_does_not_redirect_a_write(self):
        victim = self.write("victim", "precious")
        shared = self.folder / "shared"
        shared.mkdir()
        shared.chmod(0o1777)
        link = shared / "out.json"
        writers = {
            "-o": lambda: host.launch("leak", "-o", link),
            "--report": lambda: host.launch("leak", "--report", link),
            "--baseline": lambda: host.launch("leak", "--update-baseline", "--baseline", link),
            "output=": lambda: harness.preload(*host.steps("leak"), options=f"output={link}"),
        }
        for name, write in writers.items():
            for target, content in ((victim, "precious"), (victim, ""), (self.folder / "absent", None)):
                with self.subTest(name, content=content):
                    victim.write_text(content or "")
                    link.unlink(missing_ok=True)
                    link.symlink_to(target)
                    os.lchown(link, host.NOBODY["user"], host.NOBODY["group"])
                    write()
                    self.assertEqual(target.read_text() if target.exists() else None, content)


@harness.needs_root
class Setuid(host.TestCase):
    def test_a_linked_library_ignores_its_environment(self):
        if os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("the temporary folder is mounted nosuid")
        linked = host.program(
            "steps",
            "-Wl,--no-as-needed",
            str(host.public_library()),
            f"-Wl,-rpath,{host.public_library().parent}",
        )
        program = shutil.copy(linked, self.folder)
        results = self.folder / "results"
        results.mkdir()
        os.chown(results, host.NOBODY["user"], 0)
        os.chown(program, host.NOBODY["user"], 0)
        environment = {"LEAKSWEEP_OPTIONS": f"exitcode=9:output={results}/out.leaks:report={results}/out.txt"}

        os.chmod(program, 0o4700)
        self.assert_status(harness.run([program, "leak"], env=environment), 0)
        self.assertEqual(list(results.iterdir()), [])

        os.chmod(program, 0o700)
        self.assert_status(harness.run([program, "leak"], env=environment), 9)
        self.assertTrue((results / "out.leaks").exists())
