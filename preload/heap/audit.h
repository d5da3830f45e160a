// Compares the heap's records with each other. For the checked build, in a stopped world.
#pragma once

void heap_audit(void);
