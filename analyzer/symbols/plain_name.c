#include "symbols/plain_name.h"

#include "read/interned.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { RUST_HASH_DIGITS = 16 };

static bool starts_with_any(const char *text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0) return true;
    return false;
}

static size_t word_length(const char *text) {
    return strcspn(text, " :()[]{}<>");
}

// Passes the bracket that closes `depth` open ones. Within parentheses, '<' and '>' may be operators.
static const char *skip_brackets(const char *at, unsigned depth) {
    unsigned parentheses = 0;
    do {
        if (*at == '-' && at[1] == '>')
            at++;
        else if (*at == '(')
            parentheses++;
        else if (*at == ')')
            parentheses -= parentheses > 0;
        else if (!parentheses && strchr("<[{", *at))
            depth++;
        else if (!parentheses && strchr(">]}", *at))
            depth -= depth > 0;
    } while (*++at && (depth || parentheses));
    return at;
}

// The length of "operator<<" or "operator new[]" at the start of `text`.
static size_t operator_length(const char *text) {
    const char *sign = text + strlen("operator");
    size_t length = strspn(sign, "<>=!+-*/%&|^~[],");
    if (*sign == '(') length = strcspn(sign, ")") + (strchr(sign, ')') != NULL);
    if (*sign == ' ') length = strcspn(sign, "(<");
    if (length > 1 && sign[length - 1] == '<' && *sign != '<') length--; // "operator+<int>"
    return strlen("operator") + length;
}

// Clang numbers its lambdas, and Rust ends a name with a hash.
static bool is_serial(const char *word, size_t length) {
    return strncmp(word, "$_", 2) == 0 || (length == 1 + RUST_HASH_DIGITS && *word == 'h' &&
                                           strspn(word + 1, "0123456789abcdef") == RUST_HASH_DIGITS);
}

static const char *take_word(GString *name, const char *at) {
    size_t length = word_length(at);
    size_t keyword = strlen("operator");
    if (strncmp(at, "operator", keyword) == 0 && !g_ascii_isalnum(at[keyword]) && at[keyword] != '_')
        length = operator_length(at);
    if (is_serial(at, length)) return at + length;
    if (name->len) g_string_append(name, "::");
    g_string_append_len(name, at, (gssize)length);
    return at + length;
}

static bool is_qualifier(const char *word, size_t length) {
    return *word == '&' || (length == strlen("const") && strncmp(word, "const", length) == 0) ||
           (length == strlen("volatile") && strncmp(word, "volatile", length) == 0);
}

static const char *take_space(GString *name, const char *at) {
    if (strncmp(at, " as ", strlen(" as ")) == 0) return skip_brackets(at, 1); // Rust's "<Type as Trait>"
    at++;
    if (is_qualifier(at, word_length(at))) return at + word_length(at);
    if (*at != '<' && *at != '[') g_string_truncate(name, 0); // that was the return type
    return at;
}

const char *plain_name(const char *demangled) {
    static const char *const initializers[] = {"_GLOBAL__", "__static_initialization_and_destruction",
                                               "__cxx_global_", "global constructors keyed to", NULL};
    static const char *const helpers[] = {"std::", "__gnu_cxx::", "__x86_indirect_", "__llvm_retpoline_",
                                          "_cgo_", NULL};
    if (starts_with_any(demangled, initializers)) return interned("{initializer}");

    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = demangled + strspn(demangled, "< "); *at;) {
        if (*at == ' ')
            at = take_space(name, at);
        else if (strchr("(<[{", *at))
            at = skip_brackets(at, 0);
        else
            at = word_length(at) ? take_word(name, at) : at + 1;
    }
    return name->len && !starts_with_any(name->str, helpers) ? interned(name->str) : NULL;
}
