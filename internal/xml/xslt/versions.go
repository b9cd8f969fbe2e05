package xslt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/signature/inputs"
	"github.com/weft/weft/internal/source"
	"github.com/weft/weft/internal/source/spelling"
	"github.com/weft/weft/internal/xml/xmltree"
	"github.com/weft/weft/internal/xml/xpath"
	"github.com/weft/weft/internal/xml/xslt/exslt"
)

// XSLT 1.0 has a processor pass over what it does not know in a stylesheet of a later version.
// But then most of XSLT 2.0 would run, and give another result. So what those versions are known
// to have is a mistake, unless the author has provided for its absence.

var laterElements = strings.Fields(`accept accumulator accumulator-rule analyze-string assert break catch character-map
	context-item document evaluate expose for-each-group fork function global-context-item import-schema iterate map map-entry
	matching-substring merge mode namespace next-iteration next-match non-matching-substring on-completion on-empty on-non-empty
	output-character override perform-sort result-document sequence source-document try use-package where-populated`)

var laterAttributes = strings.Fields(`as byte-order-mark collation composite copy-accumulators copy-namespaces default-collation
	default-mode default-validation error-code escape-uri-attributes exclude-result-prefixes expand-text exponent-separator
	extension-element-prefixes html-version include-content-type inherit-namespaces input-type-annotations item-separator name
	normalization-form ordinal parameter-document required select separator stable start-at static suppress-indentation tunnel type
	undeclare-prefixes use-character-maps use-when validation version visibility xpath-default-namespace`)

func (s *surroundings) isForwardsCompatible() bool { return s.version != 1 }
func (s *surroundings) isLater() bool              { return s.version >= 2 }

// versionNote ends the message of a mistake that may be none in a later version.
func (s *surroundings) versionNote() string {
	if !s.isLater() {
		return ""
	}
	return fmt.Sprintf("; the stylesheet says version %.1f, and Weft has only XSLT 1.0", s.version)
}

var asksProcessor = regexp.MustCompile(`(element-available|function-available|system-property)\s*\(`)

// guardBy notes that what follows may be meant for another processor.
func (s *surroundings) guardBy(test string) {
	s.isGuarded = s.isGuarded || asksProcessor.MatchString(test)
}

// mayPassOver reports whether something unknown is a mistake only if it runs.
func (s *surroundings) mayPassOver(isOfLaterVersion bool) bool {
	return s.isGuarded || s.isForwardsCompatible() && (!s.isLater() || !isOfLaterVersion)
}

func (c *compiler) unknownElement(n *xmltree.Node) string {
	if slices.Contains(laterElements, n.Data) {
		return fmt.Sprintf("%s is not in XSLT 1.0%s", xmltree.NameOf(n), c.versionNote())
	}
	return fmt.Sprintf("unknown element %s%s%s", xmltree.NameOf(n), spelling.Hint(n.Data, maps.Keys(elementSpecs)), c.versionNote())
}

func (c *compiler) unknownDeclaration(n *xmltree.Node) {
	if c.mayPassOver(slices.Contains(laterElements, n.Data)) {
		c.warnf(n, "%s; it is ignored", c.unknownElement(n))
	} else {
		c.Errorf(n, "%s", c.unknownElement(n))
	}
}

func (c *compiler) unknownAttribute(v source.Value, known []string) {
	_, local, _ := strings.Cut(v.Name(), ":")
	local = cmp.Or(local, v.Name())
	hint := spelling.Hint(local, slices.Values(known))
	message := fmt.Sprintf("unknown attribute %s on %s%s%s", v.Name(), xmltree.NameOf(v.Element), hint, c.versionNote())
	isOfLaterVersion := slices.Contains(laterAttributes, local)
	if c.mayPassOver(isOfLaterVersion) || !isOfLaterVersion && isLeftOver(local) {
		c.warnf(v.Element, "%s; it is ignored", message)
	} else {
		c.ValueErrorf(v, 0, "%s", message)
	}
}

// isLeftOver is true of a word of XSLT in the wrong place, as in <xsl:otherwise test="...">. That
// is no misspelling, and stylesheets in use have such, since other processors ignore them.
func isLeftOver(word string) bool {
	for element, spec := range elementSpecs {
		if word == element || slices.Contains(strings.Fields(spec.attributes), word) {
			return true
		}
	}
	return false
}

// unavailable compiles an instruction that Weft does not have, as its fallbacks or else as a failure.
func (c *compiler) unavailable(n *xmltree.Node) instruction {
	var fallbacks block
	for child := range xmltree.Elements(n) {
		if isNamed(child, "fallback") {
			fallbacks = append(fallbacks, step{instruction: c.block(child), site: c.site(child)})
		}
	}
	if fallbacks != nil {
		return fallbacks
	}

	message := fmt.Sprintf("Weft does not have the extension element %s", xmltree.NameOf(n))
	switch {
	case n.NamespaceURI == exslt.Common && n.Data == "document":
		message += ", as a stylesheet may write no file"
	case n.NamespaceURI == namespaceXSLT:
		message = c.unknownElement(n)
	}
	switch {
	case c.isGuarded:
	case n.NamespaceURI == namespaceXSLT && !c.mayPassOver(slices.Contains(laterElements, n.Data)):
		c.Errorf(n, "%s", message)
	default:
		c.warnf(n, "%s; it will fail if it runs", message)
	}
	return failing{errors.New(message)}
}

// unavailableFunction returns one that fails when it is called, since a stylesheet may be written for
// several processors. For a name that is sure to be a mistake, it fails at load.
func (n names) unavailableFunction(called name) (xpath.Extension, bool) {
	_, needsPrefix := addedFunction(name{Local: called.Local, Namespace: inputs.Namespace})
	var err error
	switch {
	case called.Namespace != "":
		err = fmt.Errorf("Weft does not have the function %s() in the namespace %s", called.Local, called.Namespace) //nolint:staticcheck // a name
	case needsPrefix:
		err = fmt.Errorf("XSLT 1.0 has no %s(), but Weft has it in the namespace %s", called.Local, inputs.Namespace)
	case n.mayPassOver(true):
		err = fmt.Errorf("unknown function %s()", called.Local)
	default:
		return xpath.Extension{}, false // the parser suggests a name
	}

	fail := func(xpath.Frame, []xpath.Value) (xpath.Value, error) { return nil, err }
	f := xpath.Extension{MaxArguments: math.MaxInt, Call: fail}
	isExtension := called.Namespace != "" && called.Namespace != inputs.Namespace && !n.isLater()
	switch {
	case n.isGuarded:
	case isExtension || n.mayPassOver(true):
		n.warnf(n.element, "%v; it will fail if it is called", err)
	default:
		f.Check = func([]xpath.Value) error { return err }
	}
	return f, true
}

// failing is an instruction that cannot run.
type failing struct{ err error }

func (f failing) run(*run, focus) error { return f.err }

func (*compiler) unusedFallback(*xmltree.Node) instruction { return block{} }

var errSeveralNodes = errors.New("it selects several nodes, of which XSLT 1.0 takes the first and later versions all; " +
	"the stylesheet says a later version, and Weft has only 1.0")
