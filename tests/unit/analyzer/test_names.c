#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "symbols/names.h"

#include <glib.h>

static void symbols_are_demangled_without_the_compilers_suffixes(G_GNUC_UNUSED void **state) {
    static const char *const pairs[][2] = {
        {"ring_new.part.0.constprop.1", "ring_new"},
        {"ring_new.cold", "ring_new"},
        {"fopen@@GLIBC_2.2.5", "fopen"},
        {"cache.12", "cache"},
        {"main.run", "main.run"},
        {"_ZN3app4Pool4growEi.isra.0", "app::Pool::grow(int)"},
        {"_ZN3app4make17h0123456789abcdefE.llvm.42", "app::make"},
        {"_ZN38_$LT$app..Ring$u20$as$u20$app..New$GT$3new17h0123456789abcdefE",
         "<app::Ring as app::New>::new"},
        {"_RNvCs1234_3app4make", "app::make"},
        {"_Znonsense", "_Znonsense"},
        {"", ""},
    };
    struct names *names = names_new();
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        assert_string_equal(names_of_symbol(names, pairs[i][0]).demangled, pairs[i][1]);
    names_free(names);
}

static void source_paths_are_joined_and_tidied(G_GNUC_UNUSED void **state) {
    struct names *names = names_new();
    assert_string_equal(names_source_path(names, "/app/build", "../src/./ring.c"), "/app/src/ring.c");
    assert_string_equal(names_source_path(names, "/app/build", "/usr/include/stdio.h"),
                        "/usr/include/stdio.h");
    assert_string_equal(names_source_path(names, ".", "./src/ring.c"), "src/ring.c");
    names_free(names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_demangled_without_the_compilers_suffixes),
        cmocka_unit_test(source_paths_are_joined_and_tidied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
