package wsdl

import (
	"slices"
	"strconv"

	"github.com/weft/weft/internal/signature/types"
	"github.com/weft/weft/internal/xml/jsonxml"
	"github.com/weft/weft/internal/xml/schema"
	"github.com/weft/weft/internal/xml/xmltree"
)

// schemas are those of a WSDL that is being published: the route's own, and one for each
// namespace that an imported operation's messages have.
type schemas struct {
	own         string
	list        []*publishedSchema
	byNamespace map[string]*publishedSchema
	// records says which records of the signatures get a named type.
	records types.Records

	// names are those that imported types go by. taken has what each name stands for, or nil if that is no imported type.
	names map[*schema.Type]xmltree.Name
	taken map[xmltree.Name]*schema.Type
	// numbers has the last one that was put after each name.
	numbers map[xmltree.Name]int
	// isWhole marks the sets of which every type is published.
	isWhole map[*schema.Set]bool
	// waiting writes the types that have been referred to.
	waiting []func()
}

type publishedSchema struct {
	namespace, prefix string
	imports           []string
	declarations      []xmltree.Fragment
}

// describeAll returns a request and a response element for each operation, and all the types that they need.
func describeAll(operations []Operation, namespace string) *schemas {
	s := &schemas{
		own:         namespace,
		byNamespace: map[string]*publishedSchema{},
		names:       map[*schema.Type]xmltree.Name{},
		taken:       map[xmltree.Name]*schema.Type{},
		numbers:     map[xmltree.Name]int{},
		isWhole:     map[*schema.Set]bool{},
	}
	s.of(namespace).prefix = "tns"
	for _, op := range operations {
		if !op.Origin.hasInputs() {
			s.records.Add(op.Signature.Inputs)
		}
		s.records.Add(op.Origin.otherOutputs(op.Signature.Outputs))
	}
	for _, record := range s.records.List {
		s.taken[xmltree.Name{Local: record.Name, Namespace: namespace}] = nil
	}
	for _, op := range operations {
		s.declare(namespace, func(p publisher) { p.requestElement(op) })
		s.declare(namespace, func(p publisher) { p.responseElement(op) })
	}
	for _, record := range s.records.List {
		if record.Shared {
			s.declare(namespace, func(p publisher) { p.complexType(record.Fields, false, "name", record.Name) })
		}
	}
	for len(s.waiting) > 0 { // each may add more
		write := s.waiting[0]
		s.waiting = s.waiting[1:]
		write()
	}
	return s
}

// of returns the schema for a namespace, and adds it if it is new.
func (s *schemas) of(namespace string) *publishedSchema {
	if s.byNamespace[namespace] == nil {
		added := &publishedSchema{namespace: namespace}
		if namespace != "" {
			added.prefix = "ns" + strconv.Itoa(len(s.list))
		}
		s.byNamespace[namespace] = added
		s.list = append(s.list, added)
	}
	return s.byNamespace[namespace]
}

// declare adds what a function writes to the top level of a schema.
func (s *schemas) declare(namespace string, write func(publisher)) {
	p := publisher{Builder: xmltree.NewBuilder(xmltree.Unmetered), schemas: s, home: namespace}
	write(p)
	declaration, _ := p.Fragment() // nothing is metered or lent
	in := s.of(namespace)
	in.declarations = append(in.declarations, declaration)
}

// claim returns a name like the wanted one that is free, and that no imported type of the set has.
func (s *schemas) claim(wanted xmltree.Name, set *schema.Set) xmltree.Name {
	wanted = xmltree.Name{Local: jsonxml.ElementName(wanted.Local), Namespace: wanted.Namespace}
	name := wanted
	for {
		if _, isTaken := s.taken[name]; !isTaken && set.Type(name.Namespace, name.Local) == nil {
			s.taken[name] = nil
			return name
		}
		s.numbers[wanted] = max(2, s.numbers[wanted]+1)
		name.Local = wanted.Local + strconv.Itoa(s.numbers[wanted])
	}
}

// refer returns how the schema that is being written says a name, and has it import that.
func (p publisher) refer(name xmltree.Name) string {
	if home := p.of(p.home); name.Namespace != p.home && !slices.Contains(home.imports, name.Namespace) {
		home.imports = append(home.imports, name.Namespace)
	}
	name.Prefix = p.of(name.Namespace).prefix
	return name.String()
}

func (p publisher) types() {
	p.start("wsdl", "types")
	for _, s := range p.list {
		p.start("xs", "schema")
		p.optional("targetNamespace", s.namespace)
		for _, namespace := range s.imports {
			p.start("xs", "import")
			p.optional("namespace", namespace)
			p.End()
		}
		for _, declaration := range s.declarations {
			p.Append(declaration)
		}
		p.End()
	}
	p.End()
}

// optional sets an attribute of the open element, unless it has no value.
func (p publisher) optional(name, value string) {
	if value != "" {
		p.Attr(xmltree.Name{Local: name}, value)
	}
}

// flag sets an attribute of the open element that is false by default.
func (p publisher) flag(name string, isSet bool) {
	if isSet {
		p.Attr(xmltree.Name{Local: name}, "true")
	}
}
