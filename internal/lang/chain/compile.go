package chain

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/weft/weft/internal/backend"
	"github.com/weft/weft/internal/nats"
	"github.com/weft/weft/internal/request/tracing"
	"github.com/weft/weft/internal/soap/wsdl"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xslt"
)

// compiler goes on after a problem, so what it builds may run only if the file has none.
type compiler struct {
	*source.File
	chain       *Chain
	scopes      xmltree.Scopes
	schemas     wsdl.NamedSchemas
	stylesheets xslt.Named
}

var (
	constructs = []string{sequential, parallel, looping, conditional}
	members    = append([]string{"handler", "executionConstruct"}, constructs...)
	// settingsOf has the elements that only one kind of construct takes.
	settingsOf = map[string][]string{looping: {"numberOfLooping"}, conditional: {"condition"}}
)

// maxHandlers also bounds the goroutines of one message.
const maxHandlers = 1000

func compile(file *source.File, files xslt.Files) (*Chain, error) {
	c := &compiler{
		File:        file,
		chain:       new(Chain),
		schemas:     wsdl.NamedSchemas{File: file, Fetch: source.FromFiles(files.Read)},
		stylesheets: xslt.Named{File: file, Files: files},
	}
	if strings.EqualFold(file.Root.Data, "orchestration") {
		c.chain.steps = c.members(file.Root, c.children(file.Root, "executionConstruct"))
	} else {
		c.Errorf(file.Root, "the root must be orchestration")
	}
	c.chain.Warnings = append(c.chain.Warnings, c.stylesheets.Warnings()...)
	return c.chain, errors.Join(file.Err(), c.stylesheets.Err())
}

// child is an element, with its name as the schema spells it.
type child struct {
	name string
	*xmltree.Node
}

type children []child

// children takes the names in any letter case and namespace, and reports all else.
func (c *compiler) children(parent *xmltree.Node, names ...string) (found children) {
	for i, a := range parent.Attr {
		isPosition := strings.EqualFold(a.Name.Local, "position") && strings.EqualFold(parent.Data, "executionConstruct")
		isDescription := a.Name.Local == "description" && parent == c.Root
		if _, declares := xmltree.Declares(a); !declares && a.NamespaceURI == "" && !isPosition && !isDescription {
			c.ValueErrorf(source.ValueAt(parent, i), 0, "unknown attribute %s on %s", a.Name.Local, parent.Data)
		}
	}
	for n := range xmltree.Children(parent) {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, n.Data) })
		switch {
		case xmltree.IsText(n) && len(names) > 0 && xmltree.TrimSpace(n.Data) != "":
			c.Errorf(parent, "%s cannot hold the text %.20q", parent.Data, xmltree.TrimSpace(n.Data))
		case !xmltree.IsElement(n):
		case i < 0:
			c.Errorf(n, "%s cannot stand in %s%s", n.Data, parent.Data, spelling.Hint(n.Data, slices.Values(names)))
		default:
			found = append(found, child{name: names[i], Node: n})
		}
	}
	return found
}

// leaf is an element that holds only text. Its node is nil if it is absent.
type leaf struct {
	*xmltree.Node
	text string
}

func (c *compiler) optional(among children, name string) (found leaf) {
	for _, n := range among {
		if n.name != name {
			continue
		}
		c.children(n.Node) // reports any, as a leaf has none
		if found.Node != nil {
			c.Errorf(n.Node, "%s is given twice", name)
		}
		found = leaf{Node: n.Node, text: strings.TrimSpace(xmltree.Text(n.Node))}
	}
	return found
}

func (c *compiler) required(parent *xmltree.Node, among children, name string) leaf {
	found := c.optional(among, name)
	if found.text == "" {
		c.Errorf(cmp.Or(found.Node, parent), "%s needs its %s", parent.Data, name)
	}
	return found
}

func (c *compiler) number(l leaf, least, most int) int {
	n, err := strconv.Atoi(l.text)
	if (err != nil || n < least || n > most) && l.text != "" {
		c.Errorf(l.Node, "%s is %.40q, and must be a whole number from %d to %d", l.Data, l.text, least, most)
	}
	return n
}

func (c *compiler) flag(l leaf, byDefault bool) bool {
	if l.Node == nil {
		return byDefault
	}
	switch strings.ToLower(l.text) {
	case "true", "1":
		return true
	case "false", "0":
		return false
	}
	c.Errorf(l.Node, "%s is %.40q, and must be true or false", l.Data, l.text)
	return false
}

// members sorts the executionConstructs among themselves, and leaves the rest where they are.
func (c *compiler) members(parent *xmltree.Node, among children) (steps sequence) {
	var places []int
	byPosition := map[int]*construct{}
	for _, n := range among {
		switch {
		case n.name == "handler":
			steps = append(steps, c.handler(n.Node))
		case slices.Contains(constructs, n.name):
			steps = append(steps, c.construct(n))
		case n.name == "executionConstruct":
			inner := c.children(n.Node, constructs...)
			position := c.position(n.Node)
			if len(inner) != 1 {
				c.Errorf(n.Node, "executionConstruct needs exactly one of %s", strings.Join(constructs, ", "))
				continue
			}
			if other := byPosition[position]; other != nil {
				c.Errorf(n.Node, "the position %d is also that of the construct at line %d", position, other.place.Line)
				continue
			}
			byPosition[position] = c.construct(inner[0])
			places = append(places, len(steps))
			steps = append(steps, nil) // filled in below
		}
	}
	for i, position := range slices.Sorted(maps.Keys(byPosition)) {
		steps[places[i]] = byPosition[position]
	}
	if !slices.ContainsFunc(among, func(n child) bool { return slices.Contains(members, n.name) }) {
		c.Errorf(parent, "%s is empty", parent.Data)
	}
	return steps
}

func (c *compiler) position(n *xmltree.Node) int {
	i := slices.IndexFunc(n.Attr, func(a xmltree.Attr) bool {
		return strings.EqualFold(a.Name.Local, "position") && a.Name.Space != "xmlns"
	})
	if i < 0 {
		c.Errorf(n, "executionConstruct needs the attribute position")
		return math.MinInt + xmltree.Order(n) // unlike any other, so that no second error follows
	}
	return c.Count(source.ValueAt(n, i), math.MinInt16, 0)
}

func (c *compiler) construct(n child) *construct {
	all := c.children(n.Node, slices.Concat(members, settingsOf[n.name], []string{"numberOfHandler"})...)
	before := len(c.chain.handlers)
	made := &construct{kind: n.name, place: c.Place(n.Node), steps: c.members(n.Node, all), rounds: 1}
	made.attributes = trace.WithAttributes(made.place.Attributes()...)
	// A nested construct may count as one, or as its handlers.
	if count := c.optional(all, "numberOfHandler"); count.Node != nil {
		said, err := strconv.Atoi(count.text)
		handlers := len(c.chain.handlers) - before
		if err != nil || said != len(made.steps) && said != handlers {
			c.Errorf(count.Node, "numberOfHandler is %.40q, but %s holds %d", count.text, n.name, len(made.steps))
		}
	}
	switch n.name {
	case looping:
		made.rounds = c.number(c.required(n.Node, all, "numberOfLooping"), 0, math.MaxInt16)
	case conditional:
		written := c.required(n.Node, all, "condition")
		made.condition = c.condition(written)
		made.conditionText = written.text
	}
	return made
}

func (c *compiler) condition(l leaf) *xpath.Expr {
	if l.text == "" {
		return nil
	}
	x, err := xpath.Compile(l.text, xpath.Prefixes(c.scopes.At(l.Node).Lookup))
	if err != nil {
		c.Errorf(l.Node, "in the condition: %v", err)
	}
	return x
}

func (c *compiler) handler(n *xmltree.Node) *handler {
	all := c.children(n, "name", "address", "mustPerform", "oneway", "time")
	h := &handler{
		name:        strings.Join(strings.Fields(c.required(n, all, "name").text), " "),
		mustPerform: c.flag(c.optional(all, "mustPerform"), true),
		oneway:      c.flag(c.optional(all, "oneway"), false),
	}
	h.attributes = trace.WithAttributes(append(c.Place(n).Attributes(), tracing.Handler.String(h.name))...)
	if address := c.required(n, all, "address"); address.text != "" {
		h.addressPlace = c.Place(address.Node)
		if err := h.setAddress(address.text); err != nil {
			c.Errorf(address.Node, "%v", err)
		}
		if h.schemaPath != "" {
			h.schema.Set = c.schemas.Read(address.Node, h.schemaPath)
		}
		if h.stylesheetPath != "" {
			h.stylesheet = c.stylesheets.Read(address.Node, h.stylesheetPath)
		}
	}
	given := map[string]bool{}
	for _, entry := range all {
		if entry.name == "time" {
			c.time(h, entry.Node, given)
		}
	}
	c.chain.handlers = append(c.chain.handlers, h)
	if len(c.chain.handlers) == maxHandlers+1 {
		c.Errorf(n, "a chain may have at most %d handlers", maxHandlers)
	}
	return h
}

func (h *handler) setAddress(address string) (err error) {
	scheme, rest, _ := strings.Cut(address, ":")
	switch strings.ToLower(scheme) {
	case "service":
		h.service = strings.TrimSpace(rest)
		if h.service != "" {
			return nil
		}
	case "schema":
		h.schemaPath = strings.TrimSpace(rest)
		if h.schemaPath != "" {
			return nil
		}
	case "xslt":
		h.stylesheetPath = strings.TrimSpace(rest)
		if h.stylesheetPath != "" {
			return nil
		}
	case "nats":
		h.subject = strings.TrimSpace(rest)
		return nats.CheckSubject(h.subject)
	case "http", "https":
		if strings.ContainsAny(address, "{}") {
			return errors.New("an address takes no placeholders; an upstream says where its host is, and auth gives credentials")
		}
		h.url, err = url.Parse(address)
		if err == nil && backend.IsWeb(h.url) {
			return nil
		}
	}
	return errors.New("unknown address; want http://..., https://..., service:NAME, schema:FILE, xslt:FILE or nats:SUBJECT")
}

const (
	longestTimeout = int(24 * time.Hour / time.Millisecond)
	maxRetries     = 100
)

// time reads one time entry of a handler. Given has the names of those before it.
func (c *compiler) time(h *handler, n *xmltree.Node, given map[string]bool) {
	all := c.children(n, "definition", "timeElement")
	what := c.required(n, all, "definition")
	value := c.required(n, all, "timeElement")
	name := strings.ToLower(what.text)
	switch {
	case name == "":
	case given[name]:
		c.Errorf(n, "the time entry %s is given twice", name)
	case name == "timeout":
		h.timeout = time.Duration(c.number(value, 1, longestTimeout)) * time.Millisecond
	case name == "retries":
		h.retries = c.number(value, 0, maxRetries)
	case slices.Contains([]string{"start", "end", "execution"}, strings.TrimSpace(strings.TrimSuffix(name, "time"))):
		warning := c.Place(n).Errorf("the time entry %s is ignored; spans and metrics record such times", what.text)
		c.chain.Warnings = append(c.chain.Warnings, warning)
	default:
		hint := spelling.Hint(name, slices.Values([]string{"timeout", "retries"}))
		c.Errorf(what.Node, "unknown time entry %.40s%s", what.text, cmp.Or(hint, "; want timeout or retries"))
	}
	given[name] = true
}
