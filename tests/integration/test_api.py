"""leaksweep.h, from C and C++: preloaded, linked, and without the library."""

import json
import os
import re

from harness import LEAKS_FOUND, LIBRARY, ROOT, TestCase, compile_program, functions, launch, leaksweep, preload, run

LINKED = (f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lleaksweep")
SCENARIOS = {
    "": ["check", "scopes", "roots", "no_alloc"],
    "reclaim=free": ["weak", "finalizers", "statistics"],
    "reclaim=spill": ["weak", "finalizers", "statistics"],
}


class EachCall(TestCase):
    def try_scenarios(self, greeting, start):
        for compiler in ("cc", "c++"):
            for options, scenarios in SCENARIOS.items():
                for scenario in scenarios:
                    with self.subTest(compiler=compiler, options=options, scenario=scenario):
                        result = start(compiler, options, scenario)
                        self.assertEqual((result.status, result.stdout), (0, f"{greeting}\nok\n"), result.stderr)

    def test_preloaded(self):
        def start(compiler, options, scenario):
            program = compile_program("api/calls.c", "-no-pie", "-fno-pie", compiler=compiler)
            return preload(program, scenario, options=options, cwd=self.folder)

        self.try_scenarios("active", start)

    def test_linked_with_the_programs_default_options(self):
        def start(compiler, options, scenario):
            program = compile_program("api/calls.c", f'-DDEFAULT_OPTIONS="{options}"', *LINKED, compiler=compiler)
            return run([program, scenario], cwd=self.folder)

        self.try_scenarios("active", start)

    def test_without_the_library(self):
        def start(compiler, _, scenario):
            return run([compile_program("api/calls.c", compiler=compiler), scenario], cwd=self.folder)

        self.try_scenarios("absent", start)

    def test_the_header_is_quiet_under_strict_warnings(self):
        source = self.write("strict.c", "#include <leaksweep.h>\nint main(void) { return leaksweep_active(); }\n")
        for compiler, standard in [("cc", "c89"), ("cc", "c11"), ("c++", "c++98"), ("c++", "c++20")]:
            flags = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", f"-std={standard}"]
            command = [compiler, *flags, f"-I{ROOT}/preload/include", source, "-o", self.folder / "strict"]
            self.assert_status(run(command), 0)


class Reports(TestCase):
    def launch(self, scenario, *options):
        return launch(compile_program("api/calls.c"), scenario, options=options, cwd=self.folder)

    def test_a_snapshot_opens_in_report(self):
        self.assert_leaked(self.launch("check"), 1, 40)
        report = json.loads(leaksweep("report", "--format", "json", self.folder / "saved.leaks").stdout)
        self.assertEqual(report["summary"]["leaked_bytes"], 40)

    def test_an_allocation_in_a_forbidden_region_fails_the_run_with_its_stack(self):
        result = self.launch("no_alloc")
        self.assert_status(result, LEAKS_FOUND)
        [misuse] = result.report["misuses"]
        self.assertEqual(misuse["count"], 1)
        self.assertIn("on_audio_thread", functions(misuse))

    def test_temporaries_are_the_sites_whose_blocks_are_freed_at_once(self):
        result = self.launch("temporaries", "--temporaries")
        self.assert_status(result, 0)
        counts = {functions(site)[1]: site["blocks"] for site in result.report["temporaries"]}
        self.assertEqual(counts, {"scratch": 100, "hold": 10, "warm_up": 1})


class Stress(TestCase):
    def test_no_reference_dangles_and_nothing_is_finalized_twice(self):
        seed = os.environ.get("LEAKSWEEP_SEED", "1")
        for strategy in ("free", "spill"):
            with self.subTest(strategy=strategy, seed=seed):
                options = f"reclaim={strategy}:cycle-every-ms=2:poison"
                result = preload(compile_program("api/stress.c"), seed, options=options)
                self.assertEqual((result.status, result.stdout), (0, "ok\n"))


class Manual(TestCase):
    def test_each_example_prints_what_the_page_says(self):
        page = (ROOT / "docs" / "api.md").read_text()
        examples = re.findall(r"```c\n(.*?)```\s+```text\n(.*?)```", page, re.S)
        self.assertEqual(len(examples), 3)
        for number, (code, output) in enumerate(examples):
            source = self.write(f"example{number}.c", code)
            for level in ("-O0", "-O2"):
                with self.subTest(example=number, level=level):
                    result = run([compile_program(source, level, *LINKED)])
                    self.assertEqual((result.status, result.stdout), (0, output))
                    self.assert_status(run([compile_program(source, level)]), 0)
