// The phrases for holders that all formats share. They are not escaped, and the caller frees them.
#pragma once

#include "analysis/holdings.h"

// "list of 10,412 from cache_put", "3 Widget objects from main".
char *holder_words_step(const struct holdings *holdings, const struct holder *step);

// From the root down to the step: "session_cache -> list of 10,412 from cache_put -> ...".
char *holder_words_path(const struct holdings *holdings, const struct holder *step);

// The path along which a root holds most of its memory.
char *holder_words_main_path(const struct holdings *holdings, const struct holder *root);

// "10,412 blocks under a global of app, held by nothing else".
char *holder_words_root(const struct holdings *holdings, const struct holder *root);
