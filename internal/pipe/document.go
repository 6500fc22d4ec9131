package pipe

import (
	"html"
	"strings"
)

// A Document collects a report as text and as HTML. What is written to it is prose.
type Document struct {
	reword     func(string) string
	Text, HTML strings.Builder
}

// NewDocument starts a report in the caller's terms.
func (c *Call) NewDocument() *Document { return &Document{reword: c.Reword} }

func (d *Document) Write(p []byte) (int, error) {
	text := d.reword(string(p))
	d.Text.WriteString(text)
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			d.HTML.WriteString("<p>" + html.EscapeString(line) + "</p>\n")
		}
	}
	return len(p), nil
}

// AddTable adds a table in both its forms.
func (d *Document) AddTable(text, markup string) {
	d.Text.WriteString(text + "\n\n")
	d.HTML.WriteString(markup + "\n")
}
