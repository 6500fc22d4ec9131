package table

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// Two separators have a meaning of their own.
const (
	spaces      = ' '  // any run of spaces and tabs
	noSeparator = '\n' // the file has one column
)

// A splitter cuts delimited text into records. Unlike encoding/csv it takes any line end and runs of
// spaces, and it allocates nothing.
type splitter struct {
	separator byte
	stops     [256]bool // the bytes that end a bare field
	fields    []string  // of the last record; they point into its text
	quoted    uint64    // as in a record
	lines     int       // that the last record took up
	seen      byte      // the bytes of the last record, ORed; quoted text counts as not ASCII
}

var (
	errPartial  = errors.New("the record goes on")
	errUnclosed = errors.New("a quote is opened and never closed; close or remove it")
)

func newSplitter(separator byte) *splitter {
	p := &splitter{separator: separator}
	p.stops[separator], p.stops['\n'], p.stops['\r'] = true, true, true
	if separator == spaces {
		p.stops['\t'] = true
	}
	return p
}

// split takes the first record from s and returns its length. final says that nothing follows s.
func (p *splitter) split(s string, final bool) (int, error) {
	fields, i, seen := p.fields[:0], 0, byte(0)
	p.lines, p.quoted = 1, 0
	for len(fields) <= MaxColumns {
		start := i
		i = p.skipSpaces(s, i)
		if p.separator == spaces {
			if start = i; i == len(s) || s[i] == '\n' || s[i] == '\r' {
				break
			}
		}
		field, end := "", 0
		if i < len(s) && s[i] == '"' {
			var err error
			if field, end, err = p.unquote(s, i, final); err != nil {
				return 0, err
			}
			seen, p.quoted = seen|utf8.RuneSelf, p.quoted|1<<len(fields)
		}
		if end == 0 {
			for end = i; end < len(s) && !p.stops[s[end]]; end++ {
				seen |= s[end]
			}
			field = s[start:end]
		}
		fields, i = append(fields, field), end
		if i == len(s) || s[i] == '\n' || s[i] == '\r' {
			break
		}
		i++
	}
	p.fields, p.seen = fields, seen
	switch {
	case i+1 >= len(s) && !final: // even a CR may have an LF after it
		return 0, errPartial
	case strings.HasPrefix(s[i:], "\r\n"):
		return i + 2, nil
	}
	return min(i+1, len(s)), nil
}

func (p *splitter) skipSpaces(s string, i int) int {
	for i < len(s) && (s[i] == ' ' || s[i] == '\t' && p.separator != '\t') {
		i++
	}
	return i
}

// unquote reads the field whose quote is at s[open], and returns where it ends. That is 0 if more text
// follows the closing quote, as in "Big" Joe: such quotes are part of a bare field.
func (p *splitter) unquote(s string, open int, final bool) (field string, end int, err error) {
	doubled := false
	for end = open + 1; ; end++ {
		n := strings.IndexByte(s[end:], '"')
		if n < 0 && final {
			return "", 0, errUnclosed
		} else if n < 0 {
			return "", 0, errPartial
		}
		if end += n + 1; end == len(s) || s[end] != '"' {
			break
		}
		doubled = true
	}
	field = s[open+1 : end-1]
	if p.separator != spaces {
		end = p.skipSpaces(s, end)
	}
	if end < len(s) && !p.stops[s[end]] {
		return "", 0, nil
	}
	if doubled {
		field = strings.ReplaceAll(field, `""`, `"`)
	}
	if strings.IndexByte(field, '\r') >= 0 { // a label is the same whatever the file's line ends
		field = strings.ReplaceAll(strings.ReplaceAll(field, "\r\n", "\n"), "\r", "\n")
	}
	p.lines += strings.Count(field, "\n")
	return field, end, nil
}

// A scanner reads the records of a stream of delimited text.
type scanner struct {
	*splitter
	r     *Reader
	in    io.Reader
	buf   []byte
	rest  string // the unread part of buf
	final bool
	line  int // the last one read
}

func (s *scanner) next() (record, error) {
	for s.rest != "" || !s.final {
		n, err := s.split(s.rest, s.final)
		switch {
		case len(s.fields) > MaxColumns:
			return record{}, s.r.tooWide(s.line + 1)
		case n > MaxLineBytes || err == errPartial && len(s.rest) > MaxLineBytes:
			return record{}, s.r.tooLong(s.line + 1)
		case err == errPartial:
			if err := s.refill(); err != nil {
				return record{}, err
			}
			continue
		case err != nil:
			return record{}, s.r.errorf(s.line+1, "%v", err)
		case s.seen >= utf8.RuneSelf && !utf8.ValidString(s.rest[:n]):
			return record{}, s.r.notUTF8(s.line + 1)
		}
		for j, field := range s.fields {
			if field != "" && (field[0] == '\'' || field[len(field)-1] == 0) {
				s.fields[j] = dropGuard(strings.TrimRight(field, "\x00")) // fixed-width exports pad with NUL
			}
		}
		rec := record{cells: s.fields, line: s.line + 1, quoted: s.quoted}
		s.rest, s.line = s.rest[n:], s.line+s.lines
		return rec, nil
	}
	return record{}, io.EOF
}

func (s *scanner) refill() error {
	if size := max(64<<10, 2*len(s.rest)); size > len(s.buf) {
		s.buf = make([]byte, size)
	}
	n := copy(s.buf, s.rest)
	for n < len(s.buf) && !s.final { // io.ReadFull would hide a gzip stream's unexpected end
		more, err := s.in.Read(s.buf[n:])
		if err != nil && err != io.EOF {
			return err
		}
		n, s.final = n+more, err == io.EOF
	}
	s.rest = asString(s.buf[:n])
	return nil
}
