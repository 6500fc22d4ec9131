package table

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
)

// Options settle what a file leaves in doubt. Every zero value means "work it out".
type Options struct {
	Columns   []string // keep only these columns; any that the file lacks are left out without error
	Expect    []string // names that the header is likely to hold, which helps to find it
	Required  []string // columns that, of several files, all must have if any has
	MaxRows   int      // if not 0, the most rows to read whole
	Header    string   // "yes" or "no"
	Delimiter string   // one character, "tab", or "space" for runs of spaces and tabs
	Decimal   string   // "." or ","
	DateOrder string   // "dmy", "mdy" or "ymd"
	Sheet     string   // the name or number, from 1, of an xlsx sheet
	Encoding  string   // such as "windows-1250" or "shift_jis"

	// Arrow holds tables that another program has handed over, as Arrow IPC streams with no nested
	// columns. Each is read in place of the file of its name.
	Arrow map[string][]byte
}

// The options, as messages name them.
const (
	headerOption    diag.Setting = "header"
	delimiterOption diag.Setting = "delimiter"
	decimalOption   diag.Setting = "decimal"
	dateOrderOption diag.Setting = "date_order"
	sheetOption     diag.Setting = "sheet"
	encodingOption  diag.Setting = "encoding"
)

// orPass is the advice to settle a doubt with an option, for the interfaces that have it.
func orPass(option diag.Setting) diag.Text { return diag.Hintf(", or pass %s", option) }

// Check reports an option whose value is not allowed.
func (o Options) Check() error {
	_, err := settle([]Options{o})
	return err
}

// settings are options in the form that the readers use.
type settings struct {
	Options
	delimiter byte // 0 if not given
	decimal   byte // 0 if not given
	order     order
	keep      map[string]bool // folded names; nil keeps all
	expected  map[string]bool // folded names, other than positions
	positions bool            // the caller asks for columns by position
}

var marksByName = map[string]string{
	"tab": "\t", `\t`: "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|", "point": ".", "dot": ".",
}

// settle checks the last of opts, if there are any.
func settle(opts []Options) (*settings, error) {
	s := &settings{expected: map[string]bool{}}
	if len(opts) > 0 {
		s.Options = opts[len(opts)-1]
	}
	s.Header = strings.ToLower(s.Header)
	s.delimiter, s.decimal, s.order = markNamed(s.Delimiter), markNamed(s.Decimal), orderNamed(s.DateOrder)
	switch {
	case s.Header != "" && s.Header != "yes" && s.Header != "no":
		return nil, diag.Usagef("%s must be yes or no, not %q", headerOption, s.Header)
	case s.Delimiter != "" && (s.delimiter == 0 || strings.IndexByte("\"\r\n", s.delimiter) >= 0):
		return nil, diag.Usagef("%s must be one ASCII character, tab or space, not %q", delimiterOption, s.Delimiter)
	case s.Decimal != "" && s.decimal != '.' && s.decimal != ',':
		return nil, diag.Usagef(`%s must be "." or ",", not %q`, decimalOption, s.Decimal)
	case s.DateOrder != "" && s.order == 0:
		return nil, diag.Usagef("%s must be dmy, mdy or ymd, not %q", dateOrderOption, s.DateOrder)
	}
	if s.Encoding != "" {
		if _, err := htmlindex.Get(s.Encoding); err != nil {
			return nil, diag.Usagef("%s must be a name such as utf-8, windows-1250 or shift_jis, not %q", encodingOption, s.Encoding)
		}
	}
	if len(s.Columns) > 0 {
		s.keep = map[string]bool{}
	}
	for _, name := range s.Columns {
		s.keep[match.Fold(name)] = true
	}
	for _, name := range slices.Concat(s.Columns, s.Expect) {
		if allDigits(name) {
			s.positions = true
		} else if name != "" {
			s.expected[match.Fold(name)] = true
		}
	}
	return s, nil
}

func markNamed(name string) byte {
	if mark, ok := marksByName[strings.ToLower(name)]; ok {
		name = mark
	}
	if len(name) != 1 || name[0] >= 0x80 {
		return 0
	}
	return name[0]
}

func (s *settings) keeps(name string) bool { return s.keep == nil || s.keep[match.Fold(name)] }

// matches counts the different expected names among cells.
func (s *settings) matches(cells []string) int {
	if len(s.expected) == 0 {
		return 0
	}
	found := map[string]bool{}
	for _, cell := range cells {
		if key := match.Fold(cell); s.expected[key] {
			found[key] = true
		}
	}
	return len(found)
}
