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

// distance is the fewest insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	// This is Levenshtein's table, a row at a time: row[j] is the distance from a[:i+1] to b[:j].
	// A swap needs the two rows above it.
	twoAbove := make([]int, len(b)+1)
	above := make([]int, len(b)+1)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoAbove, above, row = above, row, twoAbove
		row[0] = i + 1
		for j := range len(b) {
			replace := above[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, row[j]+1, above[j+1]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoAbove[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
