package main

import "testing"

func TestLength(t *testing.T) {
	if length("hello world", false) != 11 {
		t.Fail()
	}
}
