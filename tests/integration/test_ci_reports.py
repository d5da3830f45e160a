"""SARIF and JUnit, as CI systems read them."""

import json
import os
import subprocess
import urllib.parse
from xml.etree import ElementTree

from harness import LEAKS_FOUND, OWN_ERROR, TestCase, compile_program, launch
from vendor_project import build, built

ODD = b"a\"'<&>]]>\x01\x1b\xff\xef\xbf\xbf%#](x)"


class Reports(TestCase):
    def report(self, *command, options=(), **how):
        sarif, junit = self.folder / "out.sarif", self.folder / "out.xml"
        result = launch(*command, options=["--report", sarif, "--report", junit, *options], **how)
        (run,) = json.loads(sarif.read_text())["runs"]
        self.assertTrue(run["invocations"][0]["executionSuccessful"])
        self.notes = [note["message"]["text"] for note in run["invocations"][0]["toolExecutionNotifications"]]
        suite = ElementTree.parse(junit).find("testsuite")
        names = [case.get("name") for case in suite]
        self.assertEqual(len(set(names)), int(suite.get("tests")))
        for total, element in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            self.assertEqual(int(suite.get(total)), len(suite.findall(f"testcase/{element}")))
        for alert in run["results"]:
            self.assertEqual(run["tool"]["driver"]["rules"][alert["ruleIndex"]]["id"], alert["ruleId"])
            self.assertEqual(len(alert["locations"]), 1)
        self.assertEqual(len({str(alert["partialFingerprints"]) for alert in run["results"]}), len(run["results"]))
        return result, run["results"], suite

    def test_an_alert_is_at_the_users_line_from_the_top_of_the_repository(self):
        (self.folder / ".git").mkdir()
        program = build("client.c", "-g", "-O0", folder=self.folder / "src")
        subprocess.run(["strip", program.parent / "lib" / "libvendor.so"], check=True)
        for directory in self.folder, self.folder / "src" / "lib", "/":
            result, (alert,), _ = self.report(program, cwd=directory)
            place = alert["locations"][0]["physicalLocation"]
            self.assertEqual((place["artifactLocation"]["uri"], place["region"]["startLine"]), ("src/client.c", 6))
            flow = [step["location"]["message"]["text"] for step in alert["codeFlows"][0]["threadFlows"][0]["locations"]]
            self.assertEqual(flow[:3], ["main", "open_session", "vendor_open"])
            self.assertEqual(alert["partialFingerprints"]["leaksweepId/v1"], result.report["leaks"][0]["id"])

    def test_names_and_fingerprints_survive_a_rebuild(self):
        seen = []
        for level in "-O0", "-O2":
            _, alerts, suite = self.report(built("client.c", "-g", level), "earlier", "later")
            seen.append(([alert["partialFingerprints"] for alert in alerts],
                         [case.get("name").split(" in ")[0] for case in suite]))
        self.assertEqual(len(seen[0][0]), 3)
        self.assertEqual(seen[0], seen[1])

    def test_only_new_leaks_fail(self):
        program = built("client.c", "-g", "-O2")
        options = ["--baseline", self.folder / "baseline", "--suppressions", self.write("rules", "leak:two_calls")]
        launch(program, options=[*options, "--update-baseline"])
        _, alerts, suite = self.report(program, "buffer", "later", options=options)
        self.assertEqual((len(alerts), suite.get("failures"), suite.get("skipped")), (1, "1", "2"))
        self.assertIn("forget_buffer", suite.find("testcase/failure").text)

    def test_a_known_leak_that_outgrows_its_entry_fails_in_every_format(self):
        source = "#include <stdlib.h>\nint main(int c, char **v) { for (int i = atoi(v[1]); i--;) malloc(4096); }"
        program = compile_program(self.write("grow.c", source), "-O0")
        options = ["--baseline", self.folder / "baseline"]
        launch(program, 1, options=[*options, "--update-baseline"])
        self.assert_status(launch(program, 256, options=options), 0)  # not yet 1 MiB more
        result, (alert,), suite = self.report(program, 10_000, options=options)
        self.assert_status(result, LEAKS_FOUND)
        self.assert_leaked(result, 10_000, 40_960_000)
        for text in (result.stderr, alert["message"]["text"], suite.find("testcase/failure").get("message")):
            self.assertIn("up from 4.0 KiB", text)
        for limit, status in {"OFF": 0, "10000.5": 0, "10000": LEAKS_FOUND, "0.5": OWN_ERROR}.items():
            self.assert_status(launch(program, 10_000, options=[*options, "--max-growth", limit]), status)
        self.assert_status(launch(program, 10_000, options=[*options, "--update-baseline"]), 0)
        self.assertRegex(options[1].read_text(), r"\A#.*\n\w+ malloc < main \(40960000 B in 10000 blocks.*\n\Z")
        self.assert_status(launch(program, 20_000, options=options), 0)

    def test_sarif_stays_within_what_github_takes(self):
        source = """#include <stdlib.h>
            #define TIMES_30(x) x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x
            void lose(void) { TIMES_30(malloc(1);) }
            void call(void) { TIMES_30(lose();) }
            int main(void) { TIMES_30(call();) }"""
        _, alerts, _ = self.report(compile_program(self.write("many.c", source), "-O0", "-g0"))
        self.assertEqual(len(alerts), 25_000)
        self.assertEqual(self.notes[-1], "Only the first 25,000 of 27,000 results are listed.")

    def test_braces_in_a_message_are_no_placeholders(self):
        _, (alert,), _ = self.report(compile_program("ci/table.c", "-static"), "{0}")
        self.assertIn("{{0}}", alert["message"]["text"])

    def test_a_clean_run_is_a_passing_suite_and_a_failed_one_is_not(self):
        _, alerts, suite = self.report("true")
        self.assertEqual((alerts, suite.get("tests"), suite.get("errors")), ([], "1", "0"))
        self.assertEqual(self.report("false")[2].get("errors"), "1")

    def test_unchecked_processes_and_misuses_show(self):
        static = compile_program("ci/table.c", "-static")
        source = "#include <stdlib.h>\nint main(void) { char *p = malloc(9); free(p + 1); free(p); free(p); }"
        misuser = compile_program(self.write("misuse.c", source), "-O0")
        command = "sh", "-c", f"{static}; {static}; {misuser}"
        _, alerts, suite = self.report(*command)
        self.assertEqual(sorted((alert["ruleId"], alert["level"]) for alert in alerts),
                         [(rule, "error") for rule in ("double-free", "invalid-free", "unchecked", "unchecked")])
        self.assertEqual((suite.get("failures"), suite.get("errors")), ("2", "2"))
        _, alerts, suite = self.report(*command, options=["--allow-unchecked"])
        self.assertEqual((alerts[-1]["level"], suite.get("errors"), suite.get("skipped")), ("warning", "0", "2"))

    def test_odd_bytes_in_symbols_paths_and_arguments_stay_text(self):
        odd = os.fsdecode(ODD)
        source = self.write(f"{odd}/{odd}.c", b"#include <stdlib.h>\nvoid lose(void) { malloc(5); } // " + ODD +
                            b"\nint main(void) { lose(); }\n")
        for flags in ("-O0",), ("-O0", "-g0"):
            program = compile_program(source, *flags, output=source.with_suffix(""))
            subprocess.run(["objcopy", "--redefine-sym", f"lose={odd}", program], check=True)
            result, (alert,), suite = self.report(program, odd, cwd=self.folder)
            self.assert_status(result, LEAKS_FOUND)
            uri = alert["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
            self.assertTrue(urllib.parse.unquote_to_bytes(uri).startswith(ODD + b"/" + ODD))
            self.assertNotIn("](", alert["message"]["text"])
            self.assertIn("a\"'<&>]]>", suite.find("testcase/failure").get("message"))

            options = ["--baseline", self.folder / "baseline"]
            self.assert_status(launch(program, options=[*options, "--update-baseline"]), 0)
            self.assert_status(launch(program, options=options), 0)
