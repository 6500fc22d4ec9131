// Package diag holds errors and warnings as data, so that each interface can word them in its own terms.
package diag

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Setting names an option inside a message, as a config file would: "date_order".
type Setting string

// A Dialect spells a setting as one interface does. It returns "" for one that the interface lacks.
type Dialect func(Setting) string

// Go spells a setting as the field of a struct: DateOrder.
func Go(s Setting) string {
	words := strings.Split(string(s), "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

// Flag spells a setting as the command does: --date-order.
func Flag(s Setting) string { return "--" + strings.ReplaceAll(string(s), "_", "-") }

// Text is a message whose arguments may be settings, hints and other texts.
type Text struct {
	format   string
	args     []any
	optional bool
}

// Textf returns a message that is formatted as by fmt.Sprintf, once its dialect is known.
func Textf(format string, args ...any) Text { return Text{format: format, args: args} }

// Hintf returns a text that is left out in a dialect that lacks one of its settings.
func Hintf(format string, args ...any) Text { return Text{format: format, args: args, optional: true} }

// In words the text in a dialect.
func (t Text) In(d Dialect) string {
	args := make([]any, len(t.args))
	for i, arg := range t.args {
		switch arg := arg.(type) {
		case Setting:
			if args[i] = d(arg); args[i] == "" && t.optional {
				return ""
			} else if args[i] == "" {
				args[i] = string(arg)
			}
		case Text:
			args[i] = arg.In(d)
		case error:
			args[i] = Word(arg, d)
		default:
			args[i] = arg
		}
	}
	return fmt.Sprintf(t.format, args...)
}

// Plural counts things: "1 task", "2 tasks".
func Plural(n int, unit string) string {
	if n == 1 {
		return "1 " + unit
	}
	return fmt.Sprintf("%d %ss", n, unit)
}

// Significant spells a number with about so many significant digits, and no exponent unless it is extreme.
func Significant(v float64, digits int) string {
	size := math.Abs(v)
	if !(size >= 1e-6 && size < 1e12) {
		return strconv.FormatFloat(v, 'g', digits, 64)
	}
	return strconv.FormatFloat(v, 'f', max(0, digits-1-int(math.Floor(math.Log10(size)))), 64)
}
