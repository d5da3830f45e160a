#include "base/text.h"

#include <stdarg.h>
#include <string.h>

enum { DIGITS_MAX = 24 };

// Writes backwards from the end of `room`.
static const char *digits_of(char room[DIGITS_MAX], uint64_t value, unsigned base, int width, bool negative) {
    char *at = room + DIGITS_MAX - 1;
    *at = '\0';
    for (; value || width > 0; value /= base, width--) *--at = "0123456789abcdef"[value % base];
    if (negative) *--at = '-';
    return at;
}

bool text_format(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = 0;
    for (; *format; format++) {
        char room[DIGITS_MAX] = {*format};
        const char *piece = room;
        if (*format == '%' && *++format == 's') {
            piece = va_arg(arguments, const char *);
        } else if (room[0] == '%' && *format == 'd') {
            long value = va_arg(arguments, int);
            piece = digits_of(room, (uint64_t)(value < 0 ? -value : value), 10, 1, value < 0);
        } else if (room[0] == '%') {
            bool hex = *++format == 'x';
            piece = digits_of(room, va_arg(arguments, uint64_t), hex ? 16 : 10, hex ? 16 : 1, false);
        }
        for (; *piece; piece++, length++)
            if (length < size) buffer[length] = *piece;
    }
    va_end(arguments);
    buffer[length < size ? length : size - 1] = '\0';
    return length < size;
}

static unsigned digit_value(char digit) {
    if (digit >= '0' && digit <= '9') return (unsigned)(digit - '0');
    if (digit >= 'a' && digit <= 'f') return (unsigned)(digit - 'a' + 10);
    return UINT32_MAX;
}

uint64_t text_read_number(const char **cursor, unsigned base) {
    const char *at = *cursor;
    while (*at == ' ' || *at == '\t') at++;
    if (base == 16 && at[0] == '0' && at[1] == 'x') at += 2;
    uint64_t value = 0;
    for (; digit_value(*at) < base; at++) value = value * base + digit_value(*at);
    *cursor = at;
    return value;
}

const char *text_after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

uint64_t text_field(const char *text, const char *label, unsigned base) {
    const char *at = strstr(text, label);
    if (!at) return 0;
    at += strlen(label);
    return text_read_number(&at, base);
}
