"""SARIF and JUnit, as CI systems read them."""

import json
import os
import subprocess
import urllib.parse
from xml.etree import ElementTree

from harness import LEAKS_FOUND, TestCase, compile_program, launch
from vendor_project import build, built

ODD = b"a\"'<&>]]>\x01\x1b\xff\xef\xbf\xbf%#](x)"


class Reports(TestCase):
    def report(self, *command, options=(), **how):
        sarif, junit = self.folder / "out.sarif", self.folder / "out.xml"
        result = launch(*command, options=["--report", sarif, "--report", junit, *options], **how)
        (run,) = json.loads(sarif.read_text())["runs"]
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
