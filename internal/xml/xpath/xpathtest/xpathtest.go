// Package xpathtest lets a test measure the work of expressions without a clock.
package xpathtest

import "context"

// WorkCounter is a context that counts how often it is asked about its deadline, and never ends.
// XPath asks once for a fixed amount of work, and so do the languages that are built on it.
type WorkCounter struct {
	context.Context
	Checks int
}

// Err counts one check.
func (w *WorkCounter) Err() error {
	w.Checks++
	return nil
}
