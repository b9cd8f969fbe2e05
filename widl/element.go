package widl

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
)

// attributes lists the elements of the language and what each may carry, beside
// COMMENT. A VARIABLE is listed by the kind of binding that it is in.
var attributes = map[string][]string{
	"WIDL": {"NAME", "TEMPLATE", "BASEURL", "VERSION", "OBJMODEL", "MODE"},
	"SERVICE": {
		"NAME", "URL", "METHOD", "INPUT", "OUTPUT", "AUTHUSER", "AUTHPASS", "TIMEOUT", "RETRIES", "CHARSET", "DELIMITER",
		"FORM", "PRESS", "FOLLOW", "LOGIN", "LOGINS",
	},
	"INPUT": {"NAME", "TYPE"},
	"OUTPUT": {
		"NAME", "TYPE", "REBIND", "EMPTY", "DELIMITER", "NEXT", "PAGE", "FROM", "STEP", "MAXPAGES", "TOTAL", "TOTALMASK",
	},
	"input VARIABLE": {
		"NAME", "TYPE", "FORMNAME", "VALUE", "OPTIONS", "NULLOK", "SECRET", "USAGE", "ADD", "DECIMAL", "FORMAT", "MONTHS", "ZONE",
	},
	"output VARIABLE": {
		"NAME", "TYPE", "REFERENCE", "REF", "XPATH", "CSS", "VALUE", "NULLOK", "MASK", "NULLS", "EMPTY",
		"DECIMAL", "FORMAT", "MONTHS", "ZONE",
	},
	"CONDITION": {
		"TYPE", "REFERENCE", "REF", "XPATH", "CSS", "MATCH", "REASONREF", "REASONTEXT", "STATUS", "REBIND", "SERVICE", "WAIT", "RETRIES",
	},
	"REGION": {"NAME", "START", "END"},
	"RECORD": {"NAME", "REFERENCE", "REF", "XPATH", "CSS", "NULLOK", "EMPTY"},
}

// maxWarnings bounds those of one file.
const maxWarnings = 50

// kindOf returns an element's name in upper case, since WIDL ignores letter case.
func kindOf(n *xmltree.Node) string { return strings.ToUpper(n.Data) }

// children returns the child elements that have one of the names, in any letter
// case, and reports anything else but a COMMENT.
func (c *compiler) children(parent *xmltree.Node, names ...string) (found []*xmltree.Node) {
	for n := range xmltree.Children(parent) {
		switch {
		case xmltree.IsText(n) && xmltree.TrimSpace(n.Data) != "":
			c.Errorf(parent, "%s cannot hold the text %.20q", parent.Data, xmltree.TrimSpace(n.Data))
		case !xmltree.IsElement(n) || kindOf(n) == "COMMENT":
		case slices.Contains(names, kindOf(n)):
			found = append(found, n)
		default:
			c.Errorf(n, "%s cannot stand in %s%s", n.Data, parent.Data, spelling.Hint(n.Data, slices.Values(names)))
		}
	}
	return found
}

// commentOf returns the COMMENT of an element, which is an attribute or a child.
func commentOf(n *xmltree.Node) string {
	for _, a := range n.Attr {
		if a.NamespaceURI == "" && strings.EqualFold(a.Name.Local, "COMMENT") {
			return source.Description(a.Value)
		}
	}
	for child := range xmltree.Elements(n) {
		if kindOf(child) == "COMMENT" {
			return source.Description(xmltree.Text(child))
		}
	}
	return ""
}

// expectEmpty reports any content of n but a COMMENT.
func (c *compiler) expectEmpty(n *xmltree.Node) { c.children(n) }

// element is an element's attributes by their names in upper case.
type element struct {
	node       *xmltree.Node
	attributes map[string]source.Value
}

func (e element) get(name string) source.Value { return e.attributes[name] }

// element reads the attributes of n. The kind is a key of attributes. An unknown attribute
// is only a warning.
func (c *compiler) element(n *xmltree.Node, kind string) element {
	e := element{node: n, attributes: map[string]source.Value{}}
	for i, a := range n.Attr {
		name := strings.ToUpper(a.Name.Local)
		v := source.ValueAt(n, i)
		_, declares := xmltree.Declares(a)
		switch {
		case declares || a.NamespaceURI != "" || name == "COMMENT":
			continue
		case e.get(name).Given():
			c.ValueErrorf(v, 0, "%s is given twice", name)
		case slices.Contains(attributes[kind], name):
			e.attributes[name] = v
		default:
			hint := spelling.Hint(name, slices.Values(attributes[kind]))
			c.warnf(n, "the attribute %s means nothing on this %s and is ignored%s", a.Name.Local, kind, hint)
		}
	}
	return e
}

func (c *compiler) warnf(n *xmltree.Node, format string, args ...any) {
	if len(c.definition.warnings) < maxWarnings {
		c.definition.warnings = append(c.definition.warnings, c.Place(n).Errorf(format, args...))
	}
}

// onlyWith reports each of the attributes that is given without what it needs.
func (c *compiler) onlyWith(e element, isMet bool, needed string, names ...string) {
	for _, name := range names {
		if e.get(name).Given() && !isMet {
			c.ValueErrorf(e.get(name), 0, "%s needs %s", name, needed)
		}
	}
}

// mask compiles a regular expression. It returns nil for an absent attribute.
func (c *compiler) mask(v source.Value) *regexp.Regexp {
	if !v.Given() {
		return nil
	}
	compiled, err := regexp.Compile(v.Text)
	if err != nil {
		c.ValueErrorf(v, 0, "%v", err)
	}
	return compiled
}

// required returns an attribute, and reports a problem if it is absent.
func (c *compiler) required(e element, name string) source.Value {
	if !e.get(name).Given() {
		c.Errorf(e.node, "%s needs the attribute %s", e.node.Data, name)
	}
	return e.get(name)
}

// name reads a NAME that will be the name of an XML element.
func (c *compiler) name(e element) string {
	v := c.required(e, "NAME")
	if v.Given() && !xmltree.IsName(v.Text) {
		c.ValueErrorf(v, 0, "%q is not a valid name", v.Text)
	}
	return v.Text
}

// lookup finds what an attribute names, in any letter case. It returns nil if the
// attribute is absent or wrong.
func lookup[T any](c *compiler, v source.Value, what string, known map[string]*T) *T {
	if !v.Given() {
		return nil
	}
	found := known[strings.ToLower(v.Text)]
	if found == nil {
		c.ValueErrorf(v, 0, "there is no %s named %q%s", what, v.Text, spelling.Hint(v.Text, maps.Keys(known)))
	}
	return found
}

// declare makes an empty entry under an element's NAME.
func declare[T any](c *compiler, e element, known map[string]*T) *T {
	key := strings.ToLower(c.required(e, "NAME").Text)
	if known[key] != nil {
		c.Errorf(e.node, "the name %s is already taken", e.get("NAME").Text)
	}
	known[key] = new(T)
	return known[key]
}
