package dtd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weft/weft/internal/xml/xmltree"
)

// attribute is one that an ATTLIST declares.
type attribute struct {
	name string
	// isTokens means that spaces in its value are collapsed.
	isTokens bool
	// byDefault has its quotes, and is empty if there is none.
	byDefault string
}

// doctype reads the declaration at start, with all that it names, and returns where it ends.
func (x *expander) doctype(location string, start int) (end int) {
	rest := x.original[start+len("<!DOCTYPE"):]
	headLength := endOfMarkup(rest, "[>")
	if headLength < 0 {
		x.fail("the DOCTYPE is never closed")
		return len(x.original)
	}
	head := x.words(rest[:headLength])
	rest = rest[headLength:]
	if rest[0] == '[' {
		rest = x.declarations(rest[1:], location)
		rest = strings.TrimLeft(strings.TrimPrefix(rest, "]"), space)
	}
	x.at = start
	rest, isClosed := strings.CutPrefix(rest, ">")
	if !isClosed {
		x.fail("the DOCTYPE is never closed")
	}
	// The first declaration of a name counts, so the file's own come before the external ones.
	if len(head) > 1 {
		system, _ := x.externalID(head[1:])
		x.include("DOCTYPE", &entity{system: system, location: location})
	}
	return len(x.original) - len(rest)
}

// declarations reads up to a "]" or the end, and returns what is left.
func (x *expander) declarations(text, location string) string {
	for x.err == nil {
		text = strings.TrimLeft(text, space)
		if x.nesting == 0 {
			x.at = len(x.original) - len(text)
		}
		switch {
		case text == "" || text[0] == ']':
			return text
		case text[0] == '%':
			var name string
			name, text = cutReference(text)
			x.include(name, x.parameter(name))
		case strings.HasPrefix(text, "<!["):
			text = x.section(text[len("<!["):], location)
		case opaqueLength(text) > 0:
			text = text[opaqueLength(text):]
		default:
			text = x.declaration(text, location)
		}
	}
	return ""
}

// parameter returns an empty entity if there is none of the name.
func (x *expander) parameter(name string) *entity {
	e := x.parameters[name]
	if e == nil && x.unread == nil {
		x.fail("the entity %%%s; is not declared", name)
	}
	e = cmp.Or(e, new(entity))
	x.unread = cmp.Or(x.unread, x.load(e))
	return e
}

// include reads the declarations of an entity. A DTD is often named by a URL and not needed, so
// one that cannot be read is a mistake only when an entity turns out to be missing.
func (x *expander) include(name string, e *entity) {
	x.unread = cmp.Or(x.unread, x.load(e))
	x.within(name, e, func() {
		if x.declarations(e.text, e.location) != "" {
			x.fail("%s has a ] that closes nothing", name)
		}
	})
}

// section reads on from the "<![" of a conditional section.
func (x *expander) section(text, location string) (rest string) {
	keyword, text, _ := strings.Cut(text, "[")
	rest = text
	for open := 1; open > 0; {
		before, after, isClosed := strings.Cut(rest, "]]>")
		if !isClosed {
			x.fail("a conditional section is never closed")
			return ""
		}
		open += strings.Count(before, "<![") - 1
		rest = after
	}
	if slices.Equal(x.words(keyword), []string{"INCLUDE"}) {
		inside := text[:len(text)-len(rest)-len("]]>")]
		x.include("a conditional section", &entity{text: inside, location: location})
	}
	return rest
}

func (x *expander) declaration(text, location string) (rest string) {
	end := endOfMarkup(text, ">")
	if end < 0 || !strings.HasPrefix(text, "<!") {
		x.fail("expected a declaration such as <!ENTITY ...>, found %.20q", text)
		return ""
	}
	if inside, is := strings.CutPrefix(text[:end], "<!ENTITY"); is {
		x.declareEntity(x.words(inside), location)
	}
	if inside, is := strings.CutPrefix(text[:end], "<!ATTLIST"); is {
		x.declareAttributes(x.words(inside))
	}
	return text[end+1:]
}

// words divides a declaration, and replaces parameter entities. A literal keeps its quotes, and a
// bracket is a word of its own.
func (x *expander) words(text string) (words []string) {
	for x.err == nil {
		text = strings.TrimLeft(text, space)
		if text == "" {
			break
		}
		if name, rest := cutReference(text); text[0] == '%' && name != "" {
			e := x.parameter(name)
			x.within(name, e, func() { words = append(words, x.words(e.text)...) })
			text = rest
			continue
		}
		length := wordLength(text)
		words = append(words, text[:length])
		text = text[length:]
	}
	return words
}

func wordLength(text string) int {
	if text[0] == '"' || text[0] == '\'' {
		return strings.IndexByte(text[1:], text[0]) + 2
	}
	if end := strings.IndexAny(text, space+`"'()%`); end >= 0 {
		return max(end, 1)
	}
	return len(text)
}

func unquote(word string) (text string, isLiteral bool) {
	if len(word) < 2 || word[0] != '"' && word[0] != '\'' {
		return "", false
	}
	return word[1 : len(word)-1], true
}

// externalID reads SYSTEM or PUBLIC with its literals.
func (x *expander) externalID(words []string) (system string, rest []string) {
	fileIndexes := map[string]int{"SYSTEM": 1, "PUBLIC": 2} // PUBLIC has an identifier before the file
	at := fileIndexes[words[0]]
	if at > 0 && at < len(words) {
		if system, isLiteral := unquote(words[at]); isLiteral {
			return system, words[at+1:]
		}
	}
	x.fail("expected SYSTEM or PUBLIC with a file's name in quotes, found %.20q", words[0])
	return "", nil
}

func (x *expander) declareEntity(words []string, location string) {
	table := x.general
	if len(words) > 0 && words[0] == "%" {
		table = x.parameters
		words = words[1:]
	}
	if len(words) < 2 {
		x.fail("an ENTITY needs a name and a value")
		return
	}
	name := words[0]
	if table[name] != nil {
		return
	}
	if literal, isLiteral := unquote(words[1]); isLiteral {
		var value strings.Builder
		x.entityValue(&value, literal)
		table[name] = &entity{text: value.String(), location: location}
		return
	}
	system, rest := x.externalID(words[1:])
	if len(rest) > 0 && rest[0] == "NDATA" {
		x.Unparsed[name] = cmp.Or(x.Unparsed[name], system)
		return
	}
	table[name] = &entity{system: system, location: location, isExternal: true}
}

// entityValue replaces characters and parameter entities. Other entities wait until it is used.
func (x *expander) entityValue(value *strings.Builder, literal string) {
	for x.err == nil {
		i := strings.IndexAny(literal, "&%")
		if i < 0 {
			value.WriteString(literal)
			return
		}
		value.WriteString(literal[:i])
		name, rest := cutReference(literal[i:])
		character, isCharacter := xmltree.Entity(name)
		switch {
		case literal[i] == '%' && name != "":
			e := x.parameter(name)
			x.within(name, e, func() { x.entityValue(value, e.text) })
		case isCharacter && name[0] == '#':
			value.WriteRune(character)
		default:
			value.WriteString(literal[i : len(literal)-len(rest)])
		}
		literal = rest
	}
}

func (x *expander) declareAttributes(words []string) {
	next := func() (word string) {
		if len(words) > 0 {
			word = words[0]
			words = words[1:]
		}
		return word
	}
	element := next()
	for len(words) > 0 && x.err == nil {
		a := attribute{name: next()}
		kind := next()
		a.isTokens = kind != "CDATA"
		if kind == "NOTATION" || kind == "(" {
			words = words[slices.Index(words, ")")+1:]
		}
		given := next()
		if given == "#FIXED" {
			given = next()
		}
		if _, isLiteral := unquote(given); isLiteral {
			a.byDefault = given
		}

		x.spend(len(x.attributes[element]))
		if slices.ContainsFunc(x.attributes[element], func(other attribute) bool { return other.name == a.name }) {
			continue
		}
		if kind == "ID" {
			x.IDs[element] = a.name
		}
		x.attributes[element] = append(x.attributes[element], a)
	}
}
