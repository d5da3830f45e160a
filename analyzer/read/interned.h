// Strings that are stored once and for good, so that equal ones have equal addresses.
#pragma once

const char *interned(const char *text);
