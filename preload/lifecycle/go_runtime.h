// A Go program that uses cgo allocates with malloc, but exits past libc. So its exit is led to the last
// check. Its code has no unwind tables, so its stacks are walked by their frame pointers.
#pragma once

// While the process has one thread. Where the code may not be changed, the process goes unchecked.
void go_runtime_start(void);
