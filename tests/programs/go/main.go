// Without an argument it frees all that it takes from C. With "leak" it loses a string, and with "fail" it also
// exits 3.
package main

// #include <stdlib.h>
// #include <string.h>
import "C"

import (
	"fmt"
	"os"
	"unsafe"
)

var kept = C.CString("a global holds this")

func length(text string, frees bool) int {
	copied := C.CString(text)
	if frees {
		defer C.free(unsafe.Pointer(copied))
	}
	return int(C.strlen(copied))
}

// Only this goroutine's stack holds the block, and it never ends.
func hold(ready chan bool) {
	block := C.malloc(100)
	ready <- true
	<-ready
	C.free(block)
}

func main() {
	ready := make(chan bool)
	go hold(ready)
	<-ready
	fmt.Println(length("hello", len(os.Args) == 1), C.strlen(kept))
	if len(os.Args) > 1 && os.Args[1] == "fail" {
		os.Exit(3)
	}
}
