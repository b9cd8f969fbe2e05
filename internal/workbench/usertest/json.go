package usertest

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/xmltree"
)

// compareJSON adds to found each place at which a reply differs from the one that a case expects.
func compareJSON(want *yaml.Node, reply []byte, depth int, found *problems) {
	got, err := jsonxml.Decode(string(reply), xmltree.Limits{Depth: depth})
	if err != nil {
		found.add(placeOf(want), "the reply has no JSON: %v", err)
		return
	}
	// JSON may be given as a block of text, and YAML reads that too.
	var inner yaml.Node
	isText := want.Kind == yaml.ScalarNode && strings.IndexAny(want.Value, "{[") == 0
	if isText && yaml.Unmarshal([]byte(want.Value), &inner) == nil {
		jsonComparison{found: found, at: want}.value(inner.Content[0], got, "json")
		return
	}
	jsonComparison{found: found}.value(want, got, "json")
}

func placeOf(n *yaml.Node) text { return text{at: xmltree.Position{Line: n.Line, Column: n.Column}} }

type jsonComparison struct {
	found *problems
	// at, unless nil, is the place of every difference.
	at *yaml.Node
}

func (c jsonComparison) differs(want *yaml.Node, format string, args ...any) {
	c.found.add(placeOf(cmp.Or(c.at, want)), format, args...)
}

func (c jsonComparison) value(want *yaml.Node, got jsonxml.Value, path string) {
	switch {
	case want.Kind == yaml.AliasNode:
		c.value(want.Alias, got, path)
	case want.Kind == yaml.MappingNode && got.Kind == jsonxml.Object:
		c.members(want, got, path)
	case want.Kind == yaml.SequenceNode && got.Kind == jsonxml.Array && len(want.Content) == len(got.Parts):
		for i, item := range want.Content {
			c.value(item, got.Parts[i], fmt.Sprintf("%s[%d]", path, i))
		}
	case want.Kind != yaml.ScalarNode || !scalarFits(want, got):
		c.differs(want, "%s is %s", path, describe(got))
	}
}

func (c jsonComparison) members(want *yaml.Node, got jsonxml.Value, path string) {
	others := slices.Clone(got.Parts)
	for pair := range slices.Chunk(want.Content, 2) {
		key := pair[0].Value
		i := slices.IndexFunc(others, func(member jsonxml.Value) bool { return member.Key == key })
		if i < 0 {
			c.differs(pair[0], "%s.%s is missing", path, key)
			continue
		}
		c.value(pair[1], others[i], path+"."+key)
		others = slices.Delete(others, i, i+1)
	}
	for _, member := range others {
		c.differs(want, "%s.%s is not expected", path, member.Key)
	}
}

// scalarFits compares numbers by their values. A lone * fits anything, and in a string it fits any text.
func scalarFits(want *yaml.Node, got jsonxml.Value) bool {
	switch want.ShortTag() {
	case "!!null":
		return got.Kind == jsonxml.Null
	case "!!bool":
		return got.IsLiteral && strings.EqualFold(got.Text, want.Value)
	case "!!int", "!!float":
		a, aIsNumber := new(big.Rat).SetString(want.Value)
		b, bIsNumber := new(big.Rat).SetString(got.Text)
		return got.IsLiteral && aIsNumber && bIsNumber && a.Cmp(b) == 0
	}
	return want.Value == "*" || got.Kind == jsonxml.Scalar && !got.IsLiteral && fits(got.Text, want.Value)
}

func describe(v jsonxml.Value) string {
	switch {
	case v.Kind == jsonxml.Null:
		return "null"
	case v.Kind == jsonxml.Object:
		return "an object"
	case v.Kind == jsonxml.Array:
		return fmt.Sprintf("a list of %d", len(v.Parts))
	case v.IsLiteral:
		return v.Text
	}
	return "the string " + strconv.Quote(v.Text)
}
