package xslt

import (
	"github.com/weft/weft/internal/xml/xmltree"
)

// elementSpec is all that the compiler knows of one element of the language.
type elementSpec struct {
	attributes string
	// declare is nil unless it may stand at the top, and compile unless it is an instruction.
	declare func(*compiler, declaration) (body func())
	compile func(*compiler, *xmltree.Node) instruction
}

var elementSpecs map[string]elementSpec

// The table is set here because its functions refer back to it.
func init() {
	const ofRoot = "version id extension-element-prefixes exclude-result-prefixes"
	elementSpecs = map[string]elementSpec{
		"stylesheet": {attributes: ofRoot},
		"transform":  {attributes: ofRoot},
		"import":     {attributes: "href"},
		"include":    {attributes: "href"},
		"when":       {attributes: "test"},
		"otherwise":  {},
		"with-param": {attributes: "name select"},
		"sort":       {attributes: "select lang data-type order case-order"},

		"template":        {declare: (*compiler).declareTemplate, attributes: "match name priority mode"},
		"param":           {declare: (*compiler).declareGlobal, attributes: "name select"},
		"key":             {declare: (*compiler).declareKey, attributes: "name match use"},
		"attribute-set":   {declare: (*compiler).declareAttributeSet, attributes: "name use-attribute-sets"},
		"namespace-alias": {declare: (*compiler).declareAlias, attributes: "stylesheet-prefix result-prefix"},
		"strip-space":     {declare: (*compiler).declareSpace, attributes: "elements"},
		"preserve-space":  {declare: (*compiler).declareSpace, attributes: "elements"},
		"decimal-format": {
			declare:    (*compiler).declareDecimalFormat,
			attributes: "name decimal-separator grouping-separator infinity minus-sign NaN percent per-mille zero-digit digit pattern-separator",
		},
		"output": {
			declare:    (*compiler).declareOutput,
			attributes: "method version encoding omit-xml-declaration standalone doctype-public doctype-system cdata-section-elements indent media-type",
		},
		"variable": {declare: (*compiler).declareGlobal, compile: (*compiler).variable, attributes: "name select"},

		"apply-templates":        {compile: (*compiler).applyTemplates, attributes: "select mode"},
		"apply-imports":          {compile: (*compiler).applyImports},
		"call-template":          {compile: (*compiler).callTemplate, attributes: "name"},
		"for-each":               {compile: (*compiler).forEach, attributes: "select"},
		"if":                     {compile: (*compiler).ifThen, attributes: "test"},
		"choose":                 {compile: (*compiler).choose},
		"message":                {compile: (*compiler).message, attributes: "terminate"},
		"fallback":               {compile: (*compiler).unusedFallback},
		"element":                {compile: (*compiler).element, attributes: "name namespace use-attribute-sets"},
		"attribute":              {compile: (*compiler).attribute, attributes: "name namespace"},
		"text":                   {compile: (*compiler).text, attributes: "disable-output-escaping"},
		"value-of":               {compile: (*compiler).valueOf, attributes: "select disable-output-escaping"},
		"comment":                {compile: (*compiler).comment},
		"processing-instruction": {compile: (*compiler).processingInstruction, attributes: "name"},
		"copy":                   {compile: (*compiler).copy, attributes: "use-attribute-sets"},
		"copy-of":                {compile: (*compiler).copyOf, attributes: "select"},
		"number": {
			compile:    (*compiler).number,
			attributes: "level count from value format lang letter-value grouping-separator grouping-size",
		},
	}
}
