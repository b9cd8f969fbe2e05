package dtd

import (
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// content writes text from an offset on. At no nesting, text is the original.
func (x *expander) content(text string, at int) {
	for at < len(text) && x.err == nil {
		plain := strings.IndexAny(text[at:], "<&\r")
		if plain < 0 {
			x.out.WriteString(text[at:])
			return
		}
		x.out.WriteString(text[at : at+plain])
		at += plain
		if x.nesting == 0 {
			x.at = at
		}
		switch length := opaqueLength(text[at:]); {
		case length > 0:
			x.out.WriteString(text[at : at+length])
			at += length
		case text[at] == '\r': // from a character reference, so it is no line end
			x.out.WriteString("&#13;")
			at++
		case text[at] == '&':
			at = x.reference(text, at, x.entityInContent)
		default:
			at = x.tag(text, at)
		}
	}
}

// reference writes what the one at an offset stands for, and returns where it ends.
func (x *expander) reference(text string, at int, write func(*entity)) (end int) {
	name, rest := cutReference(text[at:])
	end = len(text) - len(rest)
	if x.nesting == 0 {
		x.at = at
	}
	e := x.general[name]
	_, isBuiltIn := xmltree.Entity(name)
	switch {
	case isBuiltIn || name == "" || name[0] == '#':
		x.out.WriteString(text[at:end])
	case e == nil && x.unread != nil:
		x.fail("the entity &%.40s; is not declared, and %v", name, x.unread)
	case e == nil:
		x.fail("the entity &%.40s; is not declared", name)
	default:
		if err := x.load(e); err != nil {
			x.fail("%v", err)
		}
		start := x.out.Len()
		x.within(name, e, func() { write(e) })
		x.noteSplice(start, at, end)
	}
	return end
}

func (x *expander) entityInContent(e *entity) {
	start := x.out.Len()
	x.content(e.text, 0)
	if e.isExternal {
		x.external = append(x.external, region{start: start, end: x.out.Len(), location: e.location})
	}
}

// tag writes the one at an offset, and returns where it ends.
func (x *expander) tag(text string, at int) (end int) {
	length := endOfMarkup(text[at:], ">")
	if length < 0 {
		x.out.WriteString(text[at:])
		return len(text)
	}
	end = at + length
	if text[end-1] == '/' {
		end--
	}
	element := text[at+1 : at+1+strings.IndexAny(text[at+1:], space+"/>")]
	declared := x.attributes[element]
	given := map[string]bool{}
	for at < end {
		quote := strings.IndexAny(text[at:end], `"'`)
		if quote < 0 {
			break
		}
		name := lastName(text[at : at+quote])
		given[name] = true
		x.out.WriteString(text[at : at+quote])
		at += quote
		at = x.value(text, at, isTokens(declared, name))
	}
	x.out.WriteString(text[at:end])

	start := x.out.Len()
	for _, a := range declared {
		if a.byDefault != "" && !given[a.name] {
			x.out.WriteString(" " + a.name + "=")
			x.within(a.name, &entity{text: a.byDefault}, func() { x.value(a.byDefault, 0, a.isTokens) })
		}
	}
	if x.out.Len() > start {
		x.noteSplice(start, end, end)
	}
	return end
}

// lastName returns that of the attribute whose value comes after text.
func lastName(text string) string {
	text = strings.TrimRight(text, space+"=")
	return text[strings.LastIndexAny(text, space)+1:]
}

func isTokens(declared []attribute, name string) bool {
	for _, a := range declared {
		if a.name == name {
			return a.isTokens
		}
	}
	return false
}

// value writes the quoted one at an offset, and returns where it ends.
func (x *expander) value(text string, at int, isTokens bool) (end int) {
	quote := text[at : at+1]
	closing := at + 1 + strings.Index(text[at+1:], quote)
	x.out.WriteString(quote)
	written := text[at+1 : closing]
	if collapsed := strings.Join(strings.Fields(written), " "); isTokens && collapsed != written {
		start := x.out.Len()
		x.within("", &entity{text: collapsed}, func() { x.valueText(collapsed, 0) })
		x.noteSplice(start, at+1, closing)
	} else {
		x.valueText(text[:closing], at+1)
	}
	x.out.WriteString(quote)
	return closing + 1
}

// inValue keeps an entity's quotes from ending the value that it is used in.
var inValue = strings.NewReplacer(`"`, "&quot;", `'`, "&apos;", "\r", " ")

func (x *expander) valueText(text string, at int) {
	for x.err == nil {
		plain := strings.IndexByte(text[at:], '&')
		if plain < 0 {
			x.out.WriteString(text[at:])
			return
		}
		x.out.WriteString(text[at : at+plain])
		at = x.reference(text, at+plain, func(e *entity) { x.valueText(inValue.Replace(e.text), 0) })
	}
}
