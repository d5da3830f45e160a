// Why the loader would not preload the library into a program.
#pragma once

#include "format/leaks_file.h"

// LEAKS_STATIC, LEAKS_SETUID or, with a sanitizer, LEAKS_OWN_MALLOC; LEAKS_NOT_LOADED if the file shows
// no reason. A name without a slash is looked up in PATH, and a script stands for its interpreter.
enum leaks_outcome program_obstacle(const char *path);
