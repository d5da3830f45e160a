// what: the only pointers are in the environment, by putenv and setenv
// leaks: 0 0
#include "case.h"

static NOINLINE void setup(void) {
    CHECK(putenv(strdup("CASE_PUT=first")) == 0);
    CHECK(setenv("CASE_SET", "second", 1) == 0 && setenv("CASE_MORE", "third", 1) == 0);
    const char *put = getenv("CASE_PUT"), *set = getenv("CASE_SET");
    CHECK(put && !strcmp(put, "first") && set && !strcmp(set, "second"));
}

int main(void) {
    setup();
    return finish();
}
