package jsonxml

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// emptyKey is the name of the element for the key "".
const emptyKey = "_x_"

// escaped matches one character as ElementName escapes it.
var escaped = regexp.MustCompile(`_x[0-9A-F]{4,6}_`)

// ElementName returns the element name for a JSON key. It writes each character that
// a name cannot hold as _xHHHH_, the convention of SQL/XML and .NET.
func ElementName(key string) string {
	if key == "" {
		return emptyKey
	}
	// A key that looks escaped already must have its "_x" escaped, or KeyOf would change it.
	looksEscaped := key == emptyKey || strings.Contains(key, "_x") && escapeLike.MatchString(key)
	if xmltree.IsName(key) && !looksEscaped {
		return key
	}

	var name strings.Builder
	for i, r := range key {
		startsFalseEscape := looksEscaped && strings.HasPrefix(key[i:], "_x")
		if xmltree.IsNameRune(r, i == 0) && !startsFalseEscape {
			name.WriteRune(r)
		} else {
			fmt.Fprintf(&name, "_x%04X_", r)
		}
	}
	return name.String()
}

// escapeLike needs no closing underscore, as an escape after it would give one.
var escapeLike = regexp.MustCompile(`_x[0-9A-F]{4}`)

// KeyOf undoes ElementName.
func KeyOf(name string) string {
	switch {
	case name == emptyKey:
		return ""
	case !strings.Contains(name, "_x"):
		return name
	}
	return escaped.ReplaceAllStringFunc(name, func(escape string) string {
		r, _ := strconv.ParseInt(escape[2:len(escape)-1], 16, 32)
		return string(rune(r))
	})
}
