// What the scripts of the HTML page are given. Frames and sites are listed once, and named by their index.
#pragma once

#include "render/render.h"

// JSON without the character '<', so that nothing in it can end the element that it stands in.
void page_data_write(const struct result *result, FILE *out);
