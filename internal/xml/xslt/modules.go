package xslt

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/xml/dtd"
	"github.com/weft/weft/internal/xml/xmltree"
)

// maxModules counts a file each time that it is imported or included.
const maxModules = 500

// declaration is a top-level element, or the root of a simplified stylesheet.
type declaration struct {
	*xmltree.Node
	within surroundings
	level  *level
}

// level is a stylesheet with those that it includes. All of it has one import precedence.
type level struct {
	// Those that it imports have the precedences from lowestImport up to its own.
	precedence, lowestImport int
}

// modules reads a stylesheet's files.
type modules struct {
	files  Files
	opened map[string]*source.File // nil for a file that is not XML
	order  []*source.File
	// reading are the files on the way to the one being read.
	reading  []*source.File
	count    int
	levels   int
	problems []error
	// declarations go from the lowest precedence to the highest, and then as they are written.
	// So of two that conflict, the later wins.
	declarations []declaration
}

// open returns nil after a problem.
func (m *modules) open(path string, data []byte) *source.File {
	file, isKnown := m.opened[path]
	if isKnown {
		return file
	}
	file, err := source.OpenWithDTD(path, data, m.files.Fetch)
	m.opened[path] = file
	if err != nil {
		m.problems = append(m.problems, err)
		return nil
	}
	m.order = append(m.order, file)
	return file
}

// importFile reads a file as a level of its own.
func (c *compiler) importFile(file *source.File) {
	l := &level{lowestImport: c.levels}
	own := c.readFile(file, l)
	l.precedence = c.levels
	c.levels++
	c.declarations = append(c.declarations, own...)
}

// readFile imports what a file does, and returns its declarations with those that it includes.
func (c *compiler) readFile(file *source.File, l *level) (own []declaration) {
	c.reading = append(c.reading, file)
	outer := c.surroundings
	defer func() {
		c.reading = c.reading[:len(c.reading)-1]
		c.surroundings = outer
	}()
	c.surroundings = surroundings{File: file, version: 1}

	root := file.Root
	if !isNamed(root, "stylesheet") && !isNamed(root, "transform") {
		if _, isSimplified := xmltree.Attribute(root, namespaceXSLT, "version"); !isSimplified {
			c.Errorf(root, "the root must be stylesheet or transform in the namespace %s, or have an xsl:version", namespaceXSLT)
			return nil
		}
		return []declaration{{Node: root, within: c.surroundings, level: l}}
	}
	c.required(root, "version")
	c.enter(root, "")
	c.checkAttributes(root)

	mayImport := true
	for _, n := range c.elements(root) {
		switch {
		case isNamed(n, "import") && !mayImport:
			c.Errorf(n, "%s must come before all else in a stylesheet", xmltree.NameOf(n))
		case isNamed(n, "import"):
			if imported := c.linked(n); imported != nil {
				c.importFile(imported)
			}
		case isNamed(n, "include"):
			mayImport = false
			if included := c.linked(n); included != nil {
				own = append(own, c.readFile(included, l)...)
			}
		default:
			mayImport = mayImport && n.NamespaceURI != namespaceXSLT
			own = append(own, declaration{Node: n, within: c.surroundings, level: l})
		}
	}
	return own
}

// linked opens the file that an import or an include names. It returns nil after a problem.
func (c *compiler) linked(n *xmltree.Node) *source.File {
	c.checkAttributes(n)
	c.expectEmpty(n)
	href := c.required(n, "href")
	if !href.Given() {
		return nil
	}
	c.count++
	if c.count > maxModules {
		c.Errorf(n, "a stylesheet may import and include at most %d files", maxModules)
		return nil
	}
	path, data, err := c.files.Fetch(baseOf(c.Path, c.DTD, n), xmltree.TrimSpace(href.Text))
	if err != nil {
		c.ValueErrorf(href, 0, "%s cannot be read: %v", href.Text, err)
		return nil
	}
	file := c.open(path, data)
	if slices.Contains(c.reading, file) {
		c.ValueErrorf(href, 0, "%s imports or includes itself", filepath.Base(path))
		return nil
	}
	return file
}

// baseOf returns the path that a reference at a node of a file is relative to.
func baseOf(path string, declared *dtd.Document, n *xmltree.Node) string {
	if declared == nil || n == nil {
		return path
	}
	return cmp.Or(declared.EntityAt(xmltree.Order(n)), path)
}

// err joins the problems of all the files.
func (m *modules) err() error {
	problems := m.problems
	for _, file := range m.order {
		problems = append(problems, file.Err())
	}
	return errors.Join(problems...)
}
