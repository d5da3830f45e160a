// Reports the candidates in an allocated block of any size. Under os/fault.h.
#pragma once

#include "mark/scan.h"
#include "procfs/touched_pages.h"

// It skips untouched pages, and blocks that are free or were declared free of pointers.
void block_scan(const struct touched_pages *touched, const struct block *block, scan_found *found,
                void *argument);
