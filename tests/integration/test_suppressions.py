"""Suppression files mean what they mean to LeakSanitizer and to Valgrind."""

import re

from harness import LEAKS_FOUND, OWN_ERROR, TestCase, compile_program, launch, needs, run
from vendor_project import built, under_another_libc, with_status

FLAGS = ("-g", "-O0", "-fno-builtin")
TOTAL = 3666

# Each rule, with the bytes that it suppresses.
SANITIZER_RULES = {
    "leak:plain": 201,
    "leak:^plai$": 0,
    "leak:^app::*()$": 203,
    "leak:app::inlined": 101,
    "leak:_ZN3app": 0,
    "leak:operator new": 102,
    "leak:libvendor.so": 40,
    "leak:vendor.c$": 40,
    "leak:strdup": 12,
    "leak:first_holder": 3032,
    "leak:make_payload": 1000,
    "leak:^main$": TOTAL,
}
VALGRIND_RULES = {
    "fun:malloc fun:plain": 100,
    "fun:plain": 0,
    "fun:malloc fun:inlined fun:plain fun:main": 101,
    "... fun:pl?i*": 201,
    "fun:_Znam fun:_ZN3app5arrayEv": 102,
    "fun:memalign fun:aligned": 128,
    "fun:malloc fun:strdup fun:copied": 12,
    "fun:malloc obj:*/libc.so* fun:copied": 12,
    "fun:realloc fun:resized": 103,
    "fun:malloc fun:resized": 0,
    "fun:*alloc obj:*/libvendor.so": 40,
    "... src:vendor.c:10": 40,
    "match-leak-kinds:reachable,possible ... fun:main": 0,
    "match-leak-kinds:definite ... fun:two_holders": 3080,
    "... fun:main": TOTAL,
}


def valgrind_rule(lines):
    return "\n".join(["{", "the rule", "Memcheck:Leak", *lines.split(), "}", ""])


def callers(first, last):
    return " ".join(f"fun:f{i}" for i in range(first, last + 1))


# Valgrind reads twelve lines of a rule, and tries them on twelve machine frames. The stack is malloc, an inlined
# function, and f1 to f20. Each rule, with whether it suppresses.
LONG_RULES = {
    f"fun:malloc fun:inlined {callers(1, 10)} fun:stale": True,
    f"fun:malloc fun:inlined {callers(1, 9)} fun:stale": False,
    f"fun:malloc fun:inlined {callers(1, 9)} ... fun:stale": True,
    f"... {callers(1, 11)} fun:stale": True,
    f"... {callers(2, 12)} fun:stale": False,
    "... fun:f11 fun:stale": False,
}


class LongValgrindRules(TestCase):
    def setUp(self):
        source = """#include <stdlib.h>
            void *volatile sink;
            __attribute__((always_inline)) static inline void inlined(void) { sink = malloc(70); sink = 0; }
            void f1(void) { inlined(); }"""
        source += "".join(f"\nvoid f{i}(void) {{ f{i - 1}(); }}" for i in range(2, 21))
        self.program = compile_program(self.write("deep.c", source + "\nint main(void) { f20(); }"), "-O0")

    def rule_file(self, *rules):
        return self.write("rules.supp", "".join(map(valgrind_rule, rules)))

    def leak_under(self, *rules):
        return launch(self.program, options=["--suppressions", self.rule_file(*rules)]).report["leaks"][0]

    def test_lines_past_the_twelfth_may_be_stale(self):
        for lines, suppresses in LONG_RULES.items():
            with self.subTest(rule=lines):
                self.assertEqual(self.leak_under(lines)["status"], "suppressed" if suppresses else "new")

    def test_a_rule_that_matches_in_full_comes_first_however_far_out(self):
        leak = self.leak_under(f"... {callers(1, 11)} fun:stale", f"... {callers(2, 20)}")
        self.assertGreater(leak["suppressed_by"]["line"], 1)

    @needs("valgrind")
    def test_valgrind_agrees(self):
        missing = [lines for lines, suppresses in LONG_RULES.items() if not suppresses]
        for rules, status in [(missing, 1)] + [([lines], 0) for lines in LONG_RULES if LONG_RULES[lines]]:
            with self.subTest(rules=rules):
                options = "--leak-check=full", "--error-exitcode=1", f"--suppressions={self.rule_file(*rules)}"
                self.assert_status(run(["valgrind", *options, self.program]), status)


class Suppressions(TestCase):
    def suppress(self, text, *options):
        rules = self.write("rules.supp", text)
        return launch(built("suppressible.cc", *FLAGS), options=["--suppressions", rules, *options])

    def assert_suppresses(self, text, size):
        result = self.suppress(text)
        self.assertEqual((sum(with_status(result, "suppressed")), result.leaked[1]), (size, TOTAL - size))
        self.assert_status(result, 0 if size == TOTAL else LEAKS_FOUND)

    def test_sanitizer_rules(self):
        for rule, size in SANITIZER_RULES.items():
            with self.subTest(rule=rule):
                # The block that a second leak also holds stays with that leak.
                self.assert_suppresses(rule, size - 1000 if rule == "leak:first_holder" else size)

    def test_a_frame_in_no_module_has_leak_sanitizers_name(self):
        source = """#include <dlfcn.h>
            #include <stdlib.h>
            #include <string.h>
            #include <sys/mman.h>
            void *call(void *(*function)(size_t)) { return function(50); }
            int main(void) {
                char *copy = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                memcpy(copy, call, (char *)main - (char *)call);
                ((void (*)(void *))copy)(dlsym(RTLD_DEFAULT, "malloc"));
            }"""
        program = compile_program(self.write("generated.c", source), "-O0")
        self.assert_leaked(launch(program), 1, 50)
        self.assert_status(launch(program, options=["--suppressions", self.write("r", "leak:<unknown module>")]), 0)

    def test_valgrind_rules(self):
        for lines, size in VALGRIND_RULES.items():
            with self.subTest(rule=lines):
                self.assert_suppresses(valgrind_rule(lines), size)

    def test_leak_sanitizer_agrees(self):
        program = built("suppressible.cc", *FLAGS, "-fsanitize=leak")
        for rule, size in SANITIZER_RULES.items():
            options = f"suppressions={self.write('rules.supp', rule)}:fast_unwind_on_malloc=0:print_suppressions=0"
            report = run([program], env={"LSAN_OPTIONS": options}).stderr
            if "fatal error" in report:
                self.skipTest("LeakSanitizer needs ptrace")
            with self.subTest(rule=rule):
                self.assertEqual(sum(map(int, re.findall(r"leak of (\d+) byte", report))), TOTAL - size)

    @needs("valgrind")
    def test_valgrind_agrees(self):
        # One run each would be slow, so each run has rules that match different leaks.
        rules = [lines for lines in VALGRIND_RULES if not lines.startswith("...")]
        rules.remove("fun:malloc obj:*/libc.so* fun:copied")
        for batch in rules, ["... fun:pl?i*", "... src:vendor.c:10", "fun:malloc obj:*/libc.so* fun:copied"]:
            file = self.write("rules.supp", "".join(map(valgrind_rule, batch)))
            command = ["valgrind", "--leak-check=full", f"--suppressions={file}", built("suppressible.cc", *FLAGS)]
            lost = re.findall(r"== ([\d,]+) .*are definitely lost in loss record", run(command).stderr)
            self.assertEqual(sum(int(size.replace(",", "")) for size in lost),
                             TOTAL - sum(VALGRIND_RULES[lines] for lines in batch))

    def test_libc_matches_only_where_it_allocated(self):
        self.assert_suppresses("leak:libc.so", 12)
        self.assert_suppresses(valgrind_rule("... obj:*/libc.so*"), 12)

    def test_start_up_frames_are_told_without_their_names(self):
        rules = self.write("rules", "leak:libc.so\n" + valgrind_rule("... fun:resized fun:main fun:(below*main)"))
        result = launch(*under_another_libc(), built("suppressible.cc", *FLAGS), options=["--suppressions", rules])
        self.assertEqual(with_status(result, "suppressed"), [12, 103])

    def test_the_report_names_the_rules_that_were_used(self):
        other = self.write("other.supp", valgrind_rule("... fun:resized"))
        result = self.suppress("leak:unused_rule\nleak:vendor_open\n", "--suppressions", other)
        self.assertRegex(result.stderr, r"leak:vendor_open.*rules.supp:2|rules.supp:2.*leak:vendor_open")
        self.assertIn("the rule", result.stderr)
        self.assertNotIn("unused_rule", result.stderr)

    def test_each_generated_rule_suppresses_its_leak_alone(self):
        first = launch(built("suppressible.cc", *FLAGS), options=["--gen-suppressions"])
        rules = re.findall(r"(?ms)^\{$.*?^\}\n", first.stderr)
        self.assertEqual(len(rules), len(first.report["leaks"]))
        self.assert_suppresses("".join(rules), TOTAL)
        for leak in first.report["leaks"]:
            (rule,) = [rule for rule in rules if leak["id"] in rule]
            suppressed = [each for each in self.suppress(rule).report["leaks"] if each["status"] == "suppressed"]
            self.assertEqual({each["stack"][0]["function"] for each in suppressed}, {leak["stack"][0]["function"]})

    def test_a_malformed_file_is_refused_before_the_command_starts(self):
        marker = self.folder / "started"
        cases = {"leak:a\nlaek:b\n": "2: expected 'leak:PATTERN'", "\n{\n a\n Memcheck:Leak\n": "2: this '{' has no",
                 "leak:a\n".encode("utf-16"): "1: .*UTF-16"}
        for text, message in cases.items():
            result = launch("touch", marker, options=["--suppressions", self.write("bad.supp", text)])
            self.assert_status(result, OWN_ERROR)
            self.assertRegex(result.stderr, rf"\A[^\n]*bad.supp:{message}[^\n]*\n\Z")
        for path in self.folder / "missing", self.folder, "/dev/zero":
            self.assert_status(launch("touch", marker, options=["--suppressions", path]), OWN_ERROR)
        self.assertFalse(marker.exists())
