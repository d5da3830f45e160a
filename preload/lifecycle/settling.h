// A worker that has just handed over its last result may still be on its way back to sleep when the program
// exits. Its registers would then hide a leak in some runs and not in others.
#pragma once

// Gives such threads a moment. For before the exit handlers, when they can still run safely.
void settling_wait_for_threads(void);
