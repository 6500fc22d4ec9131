package table

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/heed-np/heed/internal/diag"
)

// headBytes is how much of a text file is looked at before it is read.
const headBytes = 1 << 20

var jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*(\{|\]\s*$))`)

func (r *Reader) openText(in io.Reader) error {
	raw, err := io.ReadAll(io.LimitReader(in, headBytes))
	if err != nil {
		return err
	}
	charset := r.charset(raw)
	head, _, _ := transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), raw)
	in = transform.NewReader(io.MultiReader(bytes.NewReader(raw), in), unicode.BOMOverride(charset.NewDecoder()))

	sample := asString(head)
	start := sample[:min(len(sample), 4096)]
	_, second, _ := strings.Cut(start, "\n")
	switch {
	case isBinary(start):
		return r.errorf(0, "it is not CSV, xlsx, Parquet or JSON Lines%v", diag.Hintf("; if it is text, name its encoding with %s", encodingOption))
	case jsonStart.MatchString(start):
		r.openJSON(in, strings.TrimSpace(start)[0] == '[', MaxLineBytes)
		return nil
	case jsonStart.MatchString(second) && strings.Contains(second, `":`):
		return r.errorf(1, "it is not a JSON object, but JSON follows it; delete it")
	}
	r.rowsHint = int(float64(r.size) / float64(len(raw)+1) * float64(strings.Count(sample, "\n")))
	return r.openDelimited(in, sample)
}

// isBinary looks for NULs other than those with which fixed-width exports pad the end of a field.
func isBinary(start string) bool {
	inner := 0
	for _, after := range strings.Split(start, "\x00")[1:] {
		if after != "" && strings.IndexByte(",;|\" \t\r\n", after[0]) < 0 {
			inner++
		}
	}
	return inner > 1
}

// charset returns the encoding of a file that has no byte-order mark.
func (r *Reader) charset(head []byte) encoding.Encoding {
	if named, err := htmlindex.Get(r.Encoding); err == nil {
		return named
	}
	if len(head) == headBytes {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1] // not through a character
	}
	if utf8.Valid(head) {
		return encoding.Nop
	}
	return charmap.Windows1252
}

func (r *Reader) notUTF8(line int) error {
	return r.errorf(line, "this is not UTF-8, as the start of the file is%v", diag.Hintf("; name the encoding, as in %s windows-1252", encodingOption))
}

func (r *Reader) tooLong(line int) error {
	return r.errorf(line, "the row is longer than the limit of %d MB; look for a quote that is not closed", MaxLineBytes>>20)
}
