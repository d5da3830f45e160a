// Whose code a module or a frame is: the user's, the distribution's, or the language's.
#pragma once

#include "symbols/symbolizer.h"

// Sets is_system and is_runtime from the path.
void ownership_of_module(struct module *module);
// Sets is_own and is_startup from the rest.
void ownership_of_frame(struct frame *frame);

bool ownership_is_glibc(const struct module *module);
bool ownership_is_system_path(const char *path);
