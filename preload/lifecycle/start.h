// Sets the library up. Other libraries' constructors may run before ours, so each wrapper that depends on
// this calls it. Allocation does not: it works from the loader's first call.
#pragma once

void library_start(void);
