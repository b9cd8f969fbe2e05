// Package spelling suggests the name that was probably meant.
//
// [Hint] picks, among the names that exist, the one at the least edit distance from
// a name that does not. Its result is made to be added to the end of an error message.
package spelling

import (
	"iter"
	"strings"
)

// maxLength bounds the work, which grows with the product of two names' lengths.
const maxLength = 100

// Hint returns "; did you mean NAME?" for the known name nearest to wrong, or
// "" if none is near. Letter case does not count.
func Hint(wrong string, known iter.Seq[string]) string {
	if len(wrong) > maxLength {
		return ""
	}
	best := ""
	least := len(wrong)/3 + 3 // a name must be nearer than this
	for name := range known {
		d := distance(strings.ToLower(wrong), strings.ToLower(name))
		if 2*d > max(len(wrong), len(name)) {
			continue // more than half of it differs
		}
		// Ties go by the alphabet, because known often comes from a map.
		if d < least || d == least && name < best {
			best = name
			least = d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// distance is the fewest insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	// This is Levenshtein's table, a row at a time: row[j] is the distance from a[:i] to b[:j].
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
