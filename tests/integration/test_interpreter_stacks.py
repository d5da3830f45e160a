"""The stacks of the system's own perl and python3 are libunwind's. It needs no compiler, so it runs on any system."""

import test_real_programs

PERL = r"""
    use POSIX; use List::Util 'sum'; use Data::Dumper;
    my %seen;
    $seen{join '-', map { chr 97 + $_ } split //}++ for 1 .. 2000;
    $SIG{USR1} = sub { $seen{signal} = Dumper [1 .. 50] };
    kill USR1 => $$;
    eval { die { code => floor 1.5 } };
    print sum(map { length } sort { $a cmp $b } grep { /^(\w-)+[a-e]$/ } keys %seen), " $@->{code}\n";
"""
PYTHON = """
import ast, decimal, json, re, threading, zlib
def work(): print(len(zlib.compress(json.dumps(ast.dump(ast.parse("f(x, [1, 2])\\n" * 50))).encode())))
thread = threading.Thread(target=work)
thread.start()
thread.join()
print(re.sub("[0-4]", lambda digit: digit[0] * 2, str(decimal.Decimal(2).sqrt())))
"""


class Interpreters(test_real_programs.BesideNative):
    def test_perl(self):
        self.launch_beside_native(["perl", "-e", PERL], "--verify-stacks")

    def test_python(self):
        self.launch_beside_native(["env", "PYTHONMALLOC=malloc", "python3", "-c", PYTHON], "--verify-stacks")
