package soap

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/soap/envelope"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// maxGaps bounds the nils that one reply can have Weft add, since a few bytes can declare any number.
const maxGaps = 100_000

// arranger turns the arrays of SOAP's encoding that are more than a plain list into plain lists.
// Several dimensions become lists of lists, and the places that an offset or positions skip become nils.
type arranger struct {
	rewriter
	scopes xmltree.Scopes
	gaps   int
	err    error
}

// arrange returns the body itself if all its arrays are plain.
func arrange(body *xmltree.Node, meter xmltree.Meter) (*xmltree.Node, error) {
	a := new(arranger)
	a.isChosen = needsArranging
	a.keeps = func(attr xmltree.Attr) bool { return !schema.IsEncoding(attr.NamespaceURI) }
	a.fill = a.array
	arranged, err := a.rewrite(xmltree.Of(body), meter)
	if err != nil || a.err != nil {
		return nil, cmp.Or(a.err, err)
	}
	nodes, err := arranged.Nodes(meter)
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// isArrangement reports whether an attribute makes an array more than a plain list.
func isArrangement(a xmltree.Attr) bool {
	if !schema.IsEncoding(a.NamespaceURI) {
		return false
	}
	switch a.Name.Local {
	case "arrayType", "arraySize":
		sizes := numbersIn(a.Value)
		return len(sizes) > 1 && !slices.Contains(sizes[1:], unknown)
	}
	return a.Name.Local == "offset" || a.Name.Local == "position"
}

func needsArranging(n *xmltree.Node) bool {
	if slices.ContainsFunc(n.Attr, func(a xmltree.Attr) bool { return a.Name.Local != "position" && isArrangement(a) }) {
		return true
	}
	for item := range xmltree.Elements(n) {
		if encodingAttribute(item, "position") != "" {
			return true
		}
	}
	return false
}

func encodingAttribute(n *xmltree.Node, local string) string {
	for _, a := range n.Attr {
		if a.Name.Local == local && schema.IsEncoding(a.NamespaceURI) {
			return a.Value
		}
	}
	return ""
}

// unknown is a size that an array leaves open, or a number that cannot be read.
const unknown = -1

// numbersIn reads those at the end of int[2,3], or SOAP 1.2's "2 3".
func numbersIn(text string) (numbers []int) {
	written := strings.Fields(text)
	if open := strings.LastIndexByte(text, '['); open >= 0 {
		written = strings.Split(strings.TrimRight(text[open+1:], "] "), ",")
	}
	for _, digits := range written {
		n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 31)
		if err != nil {
			numbers = append(numbers, unknown)
		} else {
			numbers = append(numbers, int(n))
		}
	}
	return numbers
}

// grid is an array's items by their places, counted row by row.
type grid struct {
	sizes []int
	items map[int]*xmltree.Node
	// itemType has no local name if the array gives none. Its suffix has any brackets.
	itemType xmltree.Name
	suffix   string
}

func (a *arranger) array(n *xmltree.Node) {
	if a.err != nil {
		return
	}
	g, err := gridOf(n)
	if err == nil {
		err = a.countGaps(g)
	}
	if err != nil {
		a.err = fmt.Errorf("its array %.80s %w", n.Data, err)
		return
	}
	written, _ := types.ItemType(n)
	name, _, _ := strings.Cut(written, "[")
	g.itemType, _ = a.scopes.At(n).Resolve(name)
	g.suffix = written[len(name):]
	a.rows(g, 0, 0)
}

var errOutOfBounds = errors.New("has an item outside its sizes, or two in one place")

// maxDimensions and maxPlaces keep the products of sizes from overflowing.
const (
	maxDimensions = 32
	maxPlaces     = 1 << 30
)

func gridOf(n *xmltree.Node) (*grid, error) {
	g := &grid{items: map[int]*xmltree.Node{}}
	g.sizes = numbersIn(cmp.Or(encodingAttribute(n, "arrayType"), encodingAttribute(n, "arraySize"), "*"))
	if len(g.sizes) == 0 || len(g.sizes) > maxDimensions || slices.Contains(g.sizes[1:], unknown) {
		return nil, errors.New("does not give its sizes")
	}
	next, err := g.place(encodingAttribute(n, "offset"), 0)
	if err != nil {
		return nil, err
	}
	end := 0
	for item := range xmltree.Elements(n) {
		next, err = g.place(encodingAttribute(item, "position"), next)
		if err != nil || g.items[next] != nil {
			return nil, errOutOfBounds
		}
		g.items[next] = item
		next++
		end = max(end, next)
	}
	// Servers get the first size wrong, and nothing depends on it.
	perRow := product(g.sizes[1:])
	if perRow == 0 && end > 0 {
		return nil, errOutOfBounds
	}
	g.sizes[0] = max(g.sizes[0], (end+perRow-1)/max(perRow, 1), 0)
	return g, nil
}

// product stops at maxPlaces.
func product(sizes []int) int {
	places := int64(1)
	for _, size := range sizes {
		places = min(places*int64(size), maxPlaces)
	}
	return int(places)
}

// place reads a position or an offset such as [1,2].
func (g *grid) place(written string, ifAbsent int) (int, error) {
	if written == "" {
		return ifAbsent, nil
	}
	indexes := numbersIn(written)
	if len(indexes) != len(g.sizes) {
		return 0, errOutOfBounds
	}
	place := int64(0)
	for i, index := range indexes {
		if index == unknown || i > 0 && index >= g.sizes[i] {
			return 0, errOutOfBounds
		}
		place = min(place*int64(max(g.sizes[i], 1))+int64(index), maxPlaces)
	}
	return int(place), nil
}

// countGaps counts empty rows too.
func (a *arranger) countGaps(g *grid) error {
	most := 0
	for i := range g.sizes {
		most = max(most, product(g.sizes[:i+1]))
	}
	a.gaps += most - len(g.items)
	if a.gaps > maxGaps {
		return fmt.Errorf("leaves more than %d places empty, with those before it", maxGaps)
	}
	return nil
}

// rows fills the open element with one dimension of a grid, from a place on.
func (a *arranger) rows(g *grid, dimension, first int) {
	size := g.sizes[dimension]
	inner := g.sizes[dimension+1:]
	itemType := g.itemType
	if itemType.Local == "" {
		itemType = schema.AnyType.Name
	}
	brackets := fmt.Sprintf("%s%s[%d]", g.suffix, strings.Repeat("[]", len(inner)), size)
	a.QualifiedAttr(ArrayType, itemType, brackets)
	for i := 0; i < size && a.Err() == nil; i++ {
		place := first + i*product(inner)
		if item := g.items[place]; item != nil && len(inner) == 0 {
			a.copy(item)
			continue
		}
		a.Start(xmltree.Name{Local: "item"})
		if len(inner) == 0 {
			a.Nil()
		} else {
			a.rows(g, dimension+1, place)
		}
		a.End()
	}
}

// ArrayType is the attribute that gives an encoded array's sizes, and the type of its items.
var ArrayType = xmltree.Name{Prefix: "enc", Local: "arrayType", Namespace: envelope.Encoding11}
