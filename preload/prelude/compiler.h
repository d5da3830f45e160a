// Short names for the compiler's attributes.
#pragma once

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define EXPORT __attribute__((visibility("default")))
// On a declaration, so that the variable is reached without the GOT.
#define HIDDEN __attribute__((visibility("hidden")))
// Keep these few and small: they come out of every thread's stack.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
// Has the value in a register here, and keeps the compiler from using what it knows of it.
#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable))
// Exports a function of this file under a second name.
#define ALSO_NAMED(alias, function) __asm__(".globl " #alias "\n.set " #alias ", " #function)
// For a function whose name or type in the C headers is not the one that its symbol has.
#define SYMBOL(name) __asm__(#name)

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
// `to` is a power of two.
#define ROUND_DOWN(value, to) ((value) & ~((__typeof__(value))(to)-1))
#define ROUND_UP(value, to) ROUND_DOWN((value) + ((__typeof__(value))(to)-1), to)
