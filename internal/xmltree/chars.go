package xmltree

import "unicode/utf8"

// IllegalAt returns the offset of the first character that XML cannot hold,
// counting invalid UTF-8 as one, or -1.
func IllegalAt(s string) int {
	for i := 0; i < len(s); {
		if c := s[i]; c >= ' ' && c < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if !isChar(r) || r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
	return -1
}

func isChar(r rune) bool {
	return r >= ' ' && r <= 0xD7FF || r == '\n' || r == '\t' || r == '\r' ||
		r >= 0xE000 && r <= 0xFFFD || r >= 0x10000 && r <= utf8.MaxRune
}

// IsName reports whether s is an XML name with no colon.
func IsName(s string) bool { return s != "" && NameLength(s) == len(s) }

// NameLength returns the length of the colon-free name that s starts with.
func NameLength(s string) int {
	for i, r := range s {
		if r|0x20 >= 'a' && r|0x20 <= 'z' {
			continue
		}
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
		return r|0x20 >= 'a' && r|0x20 <= 'z' || r == '_' ||
			!first && (r >= '0' && r <= '9' || r == '-' || r == '.')
	case r == 0xB7, r >= 0x300 && r <= 0x36F, r == 0x203F, r == 0x2040:
		return !first
	}
	return startsName(r)
}

// startsName is for characters beyond ASCII.
func startsName(r rune) bool {
	return r >= 0xC0 && r <= 0x1FFF && r != 0xD7 && r != 0xF7 && r != 0x37E ||
		r == 0x200C || r == 0x200D || r >= 0x2070 && r <= 0x218F ||
		r >= 0x2C00 && r <= 0x2FEF || r >= 0x3001 && r <= 0xD7FF ||
		r >= 0xF900 && r <= 0xFDCF || r >= 0xFDF0 && r <= 0xFFFD ||
		r >= 0x10000 && r <= 0xEFFFF
}
