package xpath

import (
	"fmt"
	"strings"
)

// Span is a part of a string, by its offsets.
type Span struct{ Start, End int }

// SplitTemplate divides text with {expressions} in it. A doubled brace stands for itself.
// There is one more text than there are expressions.
func SplitTemplate(template string) (texts []string, expressions []Span, err *SyntaxError) {
	var text []byte
	for i := 0; i < len(template); i++ {
		char := template[i]
		switch {
		case strings.HasPrefix(template[i:], "{{"), strings.HasPrefix(template[i:], "}}"):
			text = append(text, char)
			i++
		case char == '{' || char == '}':
			end := closingBrace(template, i)
			if char == '}' || end < 0 {
				message := fmt.Sprintf("this %c has no partner; write %[1]c%[1]c for the character itself", char)
				return []string{template}, nil, &SyntaxError{Offset: i, Message: message}
			}
			texts = append(texts, string(text))
			expressions = append(expressions, Span{Start: i + 1, End: end})
			text = text[:0]
			i = end
		default:
			text = append(text, char)
		}
	}
	return append(texts, string(text)), expressions, nil
}

// closingBrace finds the end of an expression, whose strings may hold braces. It returns
// -1 if there is none.
func closingBrace(text string, from int) int {
	var quote byte
	for i := from; i < len(text); i++ {
		char := text[i]
		switch {
		case quote == 0 && char == '}':
			return i
		case quote == 0 && (char == '"' || char == '\''):
			quote = char
		case char == quote:
			quote = 0
		}
	}
	return -1
}
