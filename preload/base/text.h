// Building and reading short strings without stdio, which locks, allocates and minds the locale.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Like snprintf, for %s, %d, %lu and %lx alone; %lx has 16 digits. False if the text was cut.
__attribute__((format(printf, 3, 4))) bool text_format(char *buffer, size_t size, const char *format, ...);

// Skips blanks, and reads digits, with or without 0x in base 16. Leaves *cursor after them.
uint64_t text_read_number(const char **cursor, unsigned base);

// What follows `prefix` if the text starts with it, or NULL.
const char *text_after(const char *text, const char *prefix);

// The number that follows the first `label`, or 0.
uint64_t text_field(const char *text, const char *label, unsigned base);
