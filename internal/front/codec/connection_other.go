//go:build !linux

package codec

func setUnsentLimit(uintptr, int) {}

func setCork(uintptr, bool) {}
