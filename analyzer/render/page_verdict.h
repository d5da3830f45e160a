// The head of the HTML page: its headline, its figures, and its notes.
#pragma once

#include "render/render.h"

#include <jansson.h>

json_t *page_verdict(const struct result *result);
