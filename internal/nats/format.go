package nats

import (
	"fmt"
	"strconv"
)

// What is stored has two numbers, so that gateways of two releases can share it during an upgrade.
// docs/reference/event-store.md describes both.
const (
	// Format changes only when an earlier Weft would misread what is stored. That then leaves it alone.
	Format = 1
	// Version changes with each addition, which an earlier Weft of the same format ignores.
	// What names no version has version 1.
	Version = 2
)

// The keys of both in a stream's metadata.
const (
	formatKey  = "weft.format"
	versionKey = "weft.version"
)

// checkFormat refuses a stream that this Weft cannot use.
func checkFormat(name string, metadata map[string]string) error {
	written := metadata[formatKey]
	format, _ := strconv.Atoi(written) // zero is no format either
	switch {
	case format == Format:
		return nil
	case format > Format:
		return fmt.Errorf("the stream %s has the format %d, and not %d: %w", name, format, Format, ErrNewerFormat)
	}
	return fmt.Errorf("the stream %s has %.20q as its %s, and not %d: %w", name, written, formatKey, Format, errOtherFormat)
}

// needsMigration reports whether a stream's version is earlier than this Weft's.
func needsMigration(metadata map[string]string) bool {
	version, _ := strconv.Atoi(metadata[versionKey]) // version 1 has none
	return version < Version
}

// checkServer refuses a server before 2.10, which would drop a stream's metadata in silence.
func checkServer(version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return nil // it is not connected just now
	}
	if major < 2 || (major == 2 && minor < 10) {
		return fmt.Errorf("%w: the NATS server is %d.%d, and Weft needs 2.10 or later", ErrNoStream, major, minor)
	}
	return nil
}
