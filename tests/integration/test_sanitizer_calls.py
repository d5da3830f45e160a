"""Programs written for LeakSanitizer work when they are linked with the library in its place."""

from harness import LEAKS_FOUND, LIBRARY, TestCase, compile_program, launch, preload
from vendor_project import with_status

LINK = (f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}", "-lleaksweep")


def program(*flags):
    return compile_program("ci/sanitizer_calls.c", *flags, *LINK)


class SanitizerCalls(TestCase):
    def assert_new(self, mode, sizes):
        result = launch(program(), mode)
        self.assert_status(result, LEAKS_FOUND if sizes else 0)
        self.assertEqual(with_status(result, "new"), sizes)
        return result

    def test_an_ignored_object_covers_what_it_holds(self):
        self.assert_new("ignore", [7])

    def test_disabling_nests_and_ends(self):
        self.assert_new("disable", [7])

    def test_disabling_is_for_one_thread(self):
        self.assert_new("disable-this-thread", [7, 33])

    def test_a_root_region_holds_until_it_is_unregistered(self):
        self.assert_new("register", [7])
        self.assert_new("unregister", [7, 34])

    def test_a_recoverable_check_says_whether_there_are_leaks(self):
        self.assertEqual(self.assert_new("recoverable", [7, 35]).stdout, "0 0 1\n")

    def test_an_explicit_check_replaces_the_one_at_exit(self):
        self.assert_new("check", [7])
        self.assert_new("check-early", [])

    def test_a_program_may_turn_the_check_off(self):
        self.assert_new("turned-off", [])

    def test_default_suppressions_apply(self):
        result = self.assert_new("excused", [7])
        self.assertEqual(with_status(result, "suppressed"), [30])
        self.assertIn("leak:^excused$", result.stderr)
        self.assertIn("1 new leak", preload(program(), "excused").stderr)

    def test_default_suppressions_apply_to_their_own_program_alone(self):
        without = program('-DRULES=""')
        result = launch("sh", "-c", f"{program()} excused; {without} excused")
        self.assertEqual((with_status(result, "suppressed"), with_status(result, "new")), ([30], [14, 30]))

    def test_malformed_default_suppressions_are_named_and_hide_nothing(self):
        result = launch(program('-DRULES="leak:excused\\nnonsense"'), "excused")
        self.assertEqual(with_status(result, "new"), [7, 30])
        self.assertIn("__lsan_default_suppressions() of sanitizer_calls:2:", result.stderr)
