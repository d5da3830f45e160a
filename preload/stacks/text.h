// Numbers as text, where stdio may not be called.
#pragma once

#include <stdint.h>

// Like stpcpy, it returns the address of the NUL that it wrote.
static inline char *text_put_hex(char *text, uint64_t value) {
    for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[value >> shift & 15];
    *text = '\0';
    return text;
}
