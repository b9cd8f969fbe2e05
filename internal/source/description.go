package source

import "strings"

// maxDescription is in characters. A description is repeated wherever its type is used.
const maxDescription = 2000

// Description returns an author's comment as one line, without the layout of its file.
func Description(comment string) string {
	line := strings.Join(strings.Fields(comment), " ")
	count := 0
	for offset := range line {
		if count == maxDescription {
			return line[:offset] + "…"
		}
		count++
	}
	return line
}
