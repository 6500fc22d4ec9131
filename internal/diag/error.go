package diag

import (
	"errors"
	"strings"
)

// ErrUsage matches an error that lies in settings or options and not in data.
var ErrUsage = errors.New("wrong usage")

// Error is a fault whose message may name settings. A table's error wraps one to add the file, row and column.
type Error struct {
	Text
	usage bool
}

// Errorf returns an error with the message of [Textf].
func Errorf(format string, args ...any) error { return &Error{Text: Textf(format, args...)} }

// Usagef is [Errorf] for an error that matches ErrUsage.
func Usagef(format string, args ...any) error {
	return &Error{Text: Textf(format, args...), usage: true}
}

func (e *Error) Error() string { return e.In(Go) }

// Is reports whether the target is ErrUsage, for an error of that kind.
func (e *Error) Is(target error) bool { return e.usage && target == ErrUsage }

// Word returns the message of any error, with the settings that it names spelt in a dialect.
func Word(err error, d Dialect) string {
	if inner, ok := errors.AsType[*Error](err); ok {
		return strings.Replace(err.Error(), inner.Error(), inner.In(d), 1)
	}
	return err.Error()
}

// InRange refuses a setting that is outside low to high, or is not a number.
func InRange[T int | float64](name any, value, low, high T) error {
	if low <= value && value <= high {
		return nil
	}
	return Usagef("%s is %v; it must be from %v to %v", name, float64(value), float64(low), float64(high))
}
