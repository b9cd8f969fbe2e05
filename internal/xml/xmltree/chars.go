package xmltree

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// Classes of bytes that need no second look.
const (
	inText  = 1 << iota // stands for itself in text
	inValue             // and in an attribute's value
	inName              // ASCII that may follow the start of a name
)

// classes holds the classes of each byte.
var classes = func() (table [256]uint8) {
	for c := range table {
		if !strings.ContainsRune("<>&", rune(c)) {
			table[c] |= inText
		}
		if !strings.ContainsRune("<>&\"'\n\t", rune(c)) {
			table[c] |= inValue
		}
		if c < utf8.RuneSelf && IsNameRune(rune(c), false) {
			table[c] |= inName
		}
	}
	return table
}()

// spanOf returns how many bytes of a class s starts with.
func spanOf(s string, class uint8) int {
	for i := range len(s) {
		if classes[s[i]]&class == 0 {
			return i
		}
	}
	return len(s)
}

// printable reports whether the first sixteen bytes of s are all printable ASCII.
func printable(s string) bool {
	// A byte's top bit is set if it is not ASCII, or if subtracting a space takes it below zero.
	const each = 0x0101010101010101
	first := binary.LittleEndian.Uint64([]byte(s[:8]))
	second := binary.LittleEndian.Uint64([]byte(s[8:16]))
	return (first|second|(first-each*' ')|(second-each*' '))&(each*0x80) == 0
}

// IllegalAt returns the offset of the first character that XML cannot hold,
// counting invalid UTF-8 as one, or -1.
func IllegalAt(s string) int {
	const stretch = 16
	for i := 0; i < len(s); {
		for i+stretch <= len(s) && printable(s[i:i+stretch]) {
			i += stretch
		}
		for end := min(i+stretch, len(s)); i < end; {
			if c := s[i]; c >= ' ' && c < utf8.RuneSelf || c == '\n' {
				i++
				continue
			}
			r, size := utf8.DecodeRuneInString(s[i:])
			if !isChar(r) || r == utf8.RuneError && size == 1 {
				return i
			}
			i += size
		}
	}
	return -1
}

// isChar reports whether XML 1.0 can hold r.
func isChar(r rune) bool {
	return r >= ' ' && r <= 0xD7FF || r == '\n' || r == '\t' || r == '\r' ||
		r >= 0xE000 && r <= 0xFFFD || r >= 0x10000 && r <= utf8.MaxRune
}

// IsName reports whether s is an XML name with no colon.
func IsName(s string) bool { return s != "" && NameLength(s) == len(s) }

// NameLength returns the length of the colon-free name that s starts with.
func NameLength(s string) int {
	// An ASCII name needs no decoding. Digits, "-" and ".", which cannot start
	// one, are all at or below '9'.
	ascii := spanOf(s, inName)
	if ascii > 0 && s[0] > '9' && (ascii == len(s) || s[ascii] < utf8.RuneSelf) {
		return ascii
	}
	for i, r := range s {
		if !IsNameRune(r, i == 0) {
			return i
		}
	}
	return len(s)
}

// IsNameRune reports whether r may stand in a colon-free name, at its start if
// first is set. The ranges are those of XML 1.0, fifth edition.
func IsNameRune(r rune, first bool) bool {
	switch {
	case r < utf8.RuneSelf:
		lower := r | 0x20
		if lower >= 'a' && lower <= 'z' || r == '_' {
			return true
		}
		return !first && (r >= '0' && r <= '9' || r == '-' || r == '.')
	case r == 0xB7, r >= 0x300 && r <= 0x36F, r == 0x203F, r == 0x2040:
		return !first
	}
	return startsName(r)
}

// startsName reports whether a character beyond ASCII may start a name.
func startsName(r rune) bool {
	return r >= 0xC0 && r <= 0x1FFF && r != 0xD7 && r != 0xF7 && r != 0x37E ||
		r == 0x200C || r == 0x200D || r >= 0x2070 && r <= 0x218F ||
		r >= 0x2C00 && r <= 0x2FEF || r >= 0x3001 && r <= 0xD7FF ||
		r >= 0xF900 && r <= 0xFDCF || r >= 0xFDF0 && r <= 0xFFFD ||
		r >= 0x10000 && r <= 0xEFFFF
}
