package usertest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// headerPatterns are expected values by name, in which a * stands for anything. An empty one
// means that the header must be absent.
type headerPatterns map[string]string

// differences returns a phrase for each header that is not as expected.
func (patterns headerPatterns) differences(header http.Header) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(patterns)) {
		value := valueOf(header, name)
		switch want := patterns[name]; {
		case value == "" && want != "":
			found = append(found, name+" is missing")
		case !fits(value, want):
			found = append(found, fmt.Sprintf("%s is %q, and not %q", name, value, want))
		}
	}
	return found
}

// valueOf also finds a name that is not in its canonical form, as SOAPAction is not.
func valueOf(header http.Header, name string) string {
	var values []string
	for key := range header {
		if strings.EqualFold(key, name) {
			values = append(values, header[key]...)
		}
	}
	return strings.Join(values, ", ")
}

func headerOf(values map[string]string) http.Header {
	header := http.Header{}
	for name, value := range values {
		header.Set(name, value)
	}
	return header
}
