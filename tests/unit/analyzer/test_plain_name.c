#include "symbols/plain_name.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void cpp_names_lose_what_a_rebuild_may_change(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"ring_new", "ring_new"},
        {"operators_init", "operators_init"},
        {"app::Pool::grow(unsigned long) const &", "app::Pool::grow"},
        {"void app::(anonymous namespace)::Pool<int, std::less<int> >::grow<char>(int)", "app::Pool::grow"},
        {"std::vector<int> const& make<(1>2)>(int (*)(char))", "make"},
        {"char* constant<int>()", "constant"},
        {"name[abi:cxx11](int)", "name"},
        {"Pool::~Pool()", "Pool::~Pool"},
        {"Pool::operator()(int)", "Pool::operator()"},
        {"bool operator< <int>(Pool<int>)", "operator<"},
        {"Pool operator+<int>(Pool<int>)", "operator+"},
        {"Pool::operator->() const", "Pool::operator->"},
        {"Pool::operator new[](unsigned long)", "Pool::operator new[]"},
        {"run(int)::{lambda(char)#2}::operator()(char) const", "run::operator()"},
        {"run(int) const::$_3::operator()(char) const", "run::operator()"},
        {"non-virtual thunk to Pool::grow()", "Pool::grow"},
        {"_GLOBAL__sub_I_first_global", "{initializer}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(plain_name(cases[i][0]), cases[i][1]);
}

static void rust_names_lose_hashes_and_traits(void **state) {
    (void)state;
    assert_string_equal(plain_name("app::load::h0123456789abcdef"), "app::load");
    assert_string_equal(plain_name("app[1f2e]::load::<u8>::{closure#0}"), "app::load");
    assert_string_equal(plain_name("<app::Pool<T> as core::convert::From<fn() -> u8>>::from"),
                        "app::Pool::from");
    assert_string_equal(plain_name("<app::Pool>::new"), "app::Pool::new");
}

static void the_standard_library_has_no_plain_names(void **state) {
    (void)state;
    assert_null(plain_name("_cgo_4f89dd2a5024_Cfunc__Cmalloc"));
    assert_null(plain_name("void std::vector<app::Pool>::_M_realloc_insert<int>(int&&)"));
    assert_null(plain_name(""));
}

static void unbalanced_names_end_at_their_end(void **state) {
    (void)state;
    assert_string_equal(plain_name("grow<(int"), "grow");
    assert_string_equal(plain_name("operator("), "operator(");
    assert_string_equal(plain_name("grow<-"), "grow");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpp_names_lose_what_a_rebuild_may_change),
        cmocka_unit_test(rust_names_lose_hashes_and_traits),
        cmocka_unit_test(the_standard_library_has_no_plain_names),
        cmocka_unit_test(unbalanced_names_end_at_their_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
