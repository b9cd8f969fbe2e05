package pattern

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// goRepeats is the largest count that package regexp takes, with nested counts multiplied.
	goRepeats = 1000
	// maxSize and maxText bound a translation, in which large counts are written out.
	maxSize = 250_000
	maxText = 4 << 20
	// maxDepth bounds the nesting of groups and of classes.
	maxDepth = 100
	// unbounded is the upper count of * and +.
	unbounded = -1
)

var errTooLarge = errors.New("it is too large once its counts are written out")

// expression is a part of a pattern, in Go's syntax.
type expression struct {
	text string
	// size is how many characters and classes it has, with its counts written out.
	size int
	// repeats is the largest product of nested counts in the text.
	repeats int
}

// translator reads a pattern from left to right.
type translator struct {
	rest  string
	depth int
}

func translate(source string) (expression, error) {
	t := &translator{rest: source}
	e, err := t.branches()
	if err == nil && t.rest != "" {
		return e, errors.New("a ) has no (")
	}
	return e, err
}

// skip reads past a prefix if that comes next, and reports whether it did.
func (t *translator) skip(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

// branches reads up to a closing parenthesis, or the end.
func (t *translator) branches() (expression, error) {
	all := expression{size: 1, repeats: 1}
	var text strings.Builder
	for t.rest != "" && t.rest[0] != ')' {
		if t.skip("|") {
			text.WriteByte('|')
			continue
		}
		piece, err := t.piece()
		if err != nil {
			return all, err
		}
		text.WriteString(piece.text)
		all.size += piece.size
		all.repeats = max(all.repeats, piece.repeats)
		if all.size > maxSize || text.Len() > maxText {
			return all, errTooLarge
		}
	}
	all.text = text.String()
	return all, nil
}

// piece reads an atom and any count after it.
func (t *translator) piece() (expression, error) {
	atom, err := t.atom()
	switch {
	case err != nil:
		return atom, err
	case t.skip("?"):
		atom.text += "?"
	case t.skip("*"):
		atom.text += "*"
	case t.skip("+"):
		atom.text += "+"
	case t.skip("{"):
		least, most, err := t.count()
		if err != nil {
			return atom, err
		}
		return atom.repeated(least, most)
	}
	return atom, nil
}

func (t *translator) atom() (expression, error) {
	var (
		set class
		err error
	)
	switch r := t.next(); r {
	case '(':
		return t.group()
	case '[':
		set, err = t.class()
	case '\\':
		set, _, err = t.escape()
	case '.':
		set = classOf('\n', '\r').complement()
	case '?', '*', '+':
		err = fmt.Errorf("a %c has nothing to repeat", r)
	case ']':
		err = errors.New("a ] has no [")
	default:
		set = classOf(r)
	}
	return expression{text: set.String(), size: 1, repeats: 1}, err
}

// group reads on from after an opening parenthesis.
func (t *translator) group() (expression, error) {
	t.depth++
	defer func() { t.depth-- }()
	if t.depth > maxDepth {
		return expression{}, fmt.Errorf("its groups nest deeper than %d", maxDepth)
	}
	inner, err := t.branches()
	if err != nil {
		return inner, err
	}
	if !t.skip(")") {
		return inner, errors.New("a ( is never closed")
	}
	inner.text = "(?:" + inner.text + ")"
	return inner, nil
}

var countParts = regexp.MustCompile(`^(\d+)(,(\d*))?\}`)

// count reads on from after an opening brace.
func (t *translator) count() (least, most int, err error) {
	parts := countParts.FindStringSubmatch(t.rest)
	if parts == nil {
		return 0, 0, errors.New("a { starts no count such as {2} or {2,5}")
	}
	t.skip(parts[0])
	least, _ = strconv.Atoi(parts[1]) // one that overflows comes out as the largest
	if parts[2] == "," {
		return least, unbounded, nil
	}
	most, _ = strconv.Atoi(cmp.Or(parts[3], parts[1]))
	if most < least {
		return 0, 0, fmt.Errorf("the count {%.30s goes backwards", parts[0])
	}
	return least, most, nil
}

// repeated returns an atom with a count. One that is too large for Go is written as several.
func (e expression) repeated(least, most int) (expression, error) {
	times := max(least, most, 1)
	step := goRepeats / e.repeats
	steps := times / step
	if times > maxSize/e.size || 2*steps*len(e.text) > maxText || steps > goRepeats/4 {
		return e, errTooLarge
	}
	counted := func(least, most int) string {
		if most == unbounded {
			return fmt.Sprintf("%s{%d,}", e.text, least)
		}
		return fmt.Sprintf("%s{%d,%d}", e.text, least, most)
	}
	var text strings.Builder
	for least > step {
		text.WriteString(counted(step, step))
		least -= step
		if most != unbounded {
			most -= step
		}
	}
	// Each step is either the last or a whole one, so that a text can be split in only one way.
	open := 0
	for most > step {
		text.WriteString("(?:")
		if least < step {
			text.WriteString(counted(least, step-1) + "|")
		}
		text.WriteString(counted(step, step))
		least = 0
		most -= step
		open++
	}
	text.WriteString(counted(least, most))
	text.WriteString(strings.Repeat(")", open))
	return expression{text: text.String(), size: e.size * times, repeats: e.repeats * min(times, step)}, nil
}

// class reads on from after an opening bracket.
func (t *translator) class() (class, error) {
	t.depth++
	defer func() { t.depth-- }()
	if t.depth > maxDepth {
		return nil, fmt.Errorf("its classes nest deeper than %d", maxDepth)
	}
	isNegated := t.skip("^")
	set, err := t.classMembers()
	if err != nil {
		return nil, err
	}
	if isNegated {
		set = set.complement()
	}
	if t.skip("-[") {
		subtracted, err := t.class()
		if err != nil {
			return nil, err
		}
		set = set.without(subtracted)
	}
	if !t.skip("]") {
		return nil, errors.New("a [ is never closed")
	}
	return set, nil
}

// classMembers reads up to the end of a class, or to a subtraction.
func (t *translator) classMembers() (class, error) {
	if strings.HasPrefix(t.rest, "]") {
		return nil, errors.New("a class is empty")
	}
	var all class
	for t.rest != "" && t.rest[0] != ']' && !strings.HasPrefix(t.rest, "-[") {
		set, isSingle, err := t.classCharacter()
		if err != nil {
			return nil, err
		}
		if isSingle && t.startsRangeEnd() {
			t.skip("-")
			last, isSingle, err := t.classCharacter()
			if err != nil {
				return nil, err
			}
			if !isSingle || last[0].first < set[0].first {
				return nil, errors.New("a range must go from one character up to another")
			}
			set = class{{first: set[0].first, last: last[0].last}}
		}
		all = append(all, set...)
		if len(all) > maxSize {
			return nil, errTooLarge
		}
	}
	return all.merged(), nil
}

// startsRangeEnd reports whether a hyphen comes next that neither stands for itself nor subtracts.
func (t *translator) startsRangeEnd() bool {
	after, found := strings.CutPrefix(t.rest, "-")
	return found && after != "" && after[0] != ']' && after[0] != '[' && !strings.HasPrefix(after, "-[")
}

func (t *translator) classCharacter() (set class, isSingle bool, err error) {
	switch r := t.next(); r {
	case '\\':
		return t.escape()
	case '[':
		return nil, false, errors.New(`a [ in a class must be written \[`)
	default:
		return classOf(r), true, nil
	}
}

// escape reads on from after a backslash.
func (t *translator) escape() (set class, isSingle bool, err error) {
	if t.rest == "" {
		return nil, false, errors.New("it ends with a backslash")
	}
	r := t.next()
	if i := strings.IndexRune("nrt", r); i >= 0 {
		return classOf(rune("\n\r\t"[i])), true, nil
	}
	// The standard lists fewer. Schemas in use also escape others, such as the slash, and mean no more by it.
	if r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
		return classOf(r), true, nil
	}
	letter := unicode.ToLower(r)
	switch named := escapedClasses[letter]; {
	case letter == 'p':
		set, err = t.property()
	case named != nil && r < utf8.RuneSelf:
		set = named()
	default:
		err = fmt.Errorf(`XML Schema has no escape \%c`, r)
	}
	if r != letter {
		set = set.complement()
	}
	return set, false, err
}

// property reads the {name} of a category or a block.
func (t *translator) property() (class, error) {
	isOpened := t.skip("{")
	name, rest, isClosed := strings.Cut(t.rest, "}")
	if !isOpened || !isClosed {
		return nil, errors.New(`a \p needs a name in braces`)
	}
	t.rest = rest
	if block, isBlock := strings.CutPrefix(name, "Is"); isBlock && blocks[block] != nil {
		return blocks[block], nil
	}
	if table := unicode.Categories[name]; table != nil {
		return classOfTables(table), nil
	}
	return nil, fmt.Errorf("XML Schema has no category or block %.40s", name)
}
