package xpath

import (
	"cmp"
	"slices"
	"strings"
)

// SortKey is one thing to sort by.
type SortKey struct {
	// Text gives a node's key, unless Number does. Texts go by their bytes, and NaN comes first.
	Text       func(Focus) (string, error)
	Number     func(Focus) (float64, error)
	Descending bool
}

// column is what a SortKey gives for each node.
type column struct {
	texts      []string
	numbers    []float64
	descending bool
}

// Sort returns a copy of nodes in the order of the keys. Those whose keys are equal keep their order.
func Sort(nodes []Node, keys []SortKey) ([]Node, error) {
	columns := make([]column, len(keys))
	for k, key := range keys {
		var err error
		columns[k].descending = key.Descending
		if key.Number != nil {
			columns[k].numbers, err = valuesAt(nodes, key.Number)
		} else {
			columns[k].texts, err = valuesAt(nodes, key.Text)
		}
		if err != nil {
			return nil, err
		}
	}

	rows := make([]int, len(nodes))
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int {
		for k := range columns {
			if order := columns[k].compare(a, b); order != 0 {
				return order
			}
		}
		return a - b
	})

	sorted := make([]Node, len(nodes))
	for i, row := range rows {
		sorted[i] = nodes[row]
	}
	return sorted, nil
}

func valuesAt[T string | float64](nodes []Node, valueAt func(Focus) (T, error)) ([]T, error) {
	values := make([]T, len(nodes))
	for i, n := range nodes {
		var err error
		if values[i], err = valueAt(Focus{Node: n, Position: i + 1, Size: len(nodes)}); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (c *column) compare(a, b int) int {
	if c.descending {
		a, b = b, a
	}
	if c.numbers != nil {
		return cmp.Compare(c.numbers[a], c.numbers[b])
	}
	return strings.Compare(c.texts[a], c.texts[b])
}
