package table

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/heed-np/heed/internal/match"
)

// A workbook is what the sheets of an xlsx file share.
type workbook struct {
	parts    map[string]*zip.File // by name, in lower case
	sheets   []sheetEntry
	texts    []string
	styles   []numberStyle
	date1904 bool
	stale    bool // its formulas have yet to be calculated
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

func (r *Reader) openWorkbook(in io.ReaderAt, size int64) error {
	book := &workbook{parts: map[string]*zip.File{}}
	if err := book.open(in, size); err != nil {
		return fmt.Errorf("it is not a whole xlsx workbook of under %d GB (%v); unpack it if it is a zip file, or save it as CSV", MaxWorkbookBytes>>30, err)
	}
	sheets := book.sheets
	if len(sheets) == 0 {
		return r.errorf(0, "it is a zip file, but not an xlsx workbook; unpack it, or save it as xlsx or CSV")
	}
	if r.Sheet != "" {
		var names []string
		for _, s := range sheets {
			names = append(names, s.Name)
		}
		i, ok := match.NewIndex(names).Find(r.Sheet)
		if n, _ := strconv.Atoi(r.Sheet); !ok && n >= 1 && n <= len(sheets) {
			i, ok = n-1, true
		}
		if !ok {
			return r.errorf(0, "no sheet is named %q; give %s one of %q", r.Sheet, sheetOption, names)
		}
		sheets = sheets[i : i+1]
	}
	r.format, r.typed = xlsx, true
	return r.chooseSheet(book, sheets)
}

func (b *workbook) open(in io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(in, size)
	if err != nil {
		return err
	}
	var unpacked float64
	for _, f := range archive.File {
		b.parts[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
		unpacked += float64(f.UncompressedSize64)
	}
	if unpacked > MaxWorkbookBytes {
		return errors.New("it is too large")
	}
	root, err := b.links("")
	if err != nil {
		return err
	}
	links, err := b.links(root["officeDocument"])
	var doc struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets      []sheetEntry `xml:"sheets>sheet"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
	}
	if err := errors.Join(err, b.decode(root["officeDocument"], &doc), b.readTexts(links["sharedStrings"]), b.readStyles(links["styles"])); err != nil {
		return err
	}
	b.sheets, b.date1904, b.stale = doc.Sheets, doc.Properties.Date1904, doc.Calculation.OnLoad
	for i, s := range b.sheets {
		b.sheets[i].part = links[s.ID]
	}
	return nil
}

// links returns the parts to which one refers, both by their ids and by the last words of their types.
func (b *workbook) links(from string) (map[string]string, error) {
	var doc struct {
		Links []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		} `xml:"Relationship"`
	}
	dir, name := path.Split(from)
	err := b.decode(dir+"_rels/"+name+".rels", &doc)
	parts := map[string]string{}
	for _, link := range doc.Links {
		target, absolute := strings.CutPrefix(strings.ToLower(link.Target), "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		parts[link.ID], parts[path.Base(link.Type)] = target, target
	}
	return parts, err
}

// decode reads a part, if it is there.
func (b *workbook) decode(part string, doc any) error {
	if b.parts[part] == nil {
		return nil
	}
	in, err := b.parts[part].Open()
	if err != nil {
		return err
	}
	defer in.Close()
	if err := newXMLDecoder(in).Decode(doc); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, in) // the checksum is at the end
	return err
}

func newXMLDecoder(in io.Reader) *xml.Decoder {
	d := xml.NewDecoder(in)
	d.CharsetReader = func(name string, in io.Reader) (io.Reader, error) {
		charset, err := htmlindex.Get(name)
		if err != nil {
			return nil, err
		}
		return charset.NewDecoder().Reader(in), nil
	}
	return d
}

func (b *workbook) readTexts(part string) error {
	var doc struct {
		Items []struct {
			Plain string   `xml:"t"`
			Runs  []string `xml:"r>t"`
		} `xml:"si"`
	}
	err := b.decode(part, &doc)
	for _, item := range doc.Items {
		b.texts = append(b.texts, unescape(item.Plain+strings.Join(item.Runs, "")))
	}
	return err
}

var escapePattern = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescape restores the characters that XML cannot hold, such as _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

func (b *workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var doc struct {
		Formats []format `xml:"numFmts>numFmt"`
		Styles  []format `xml:"cellXfs>xf"`
	}
	err := b.decode(part, &doc)
	codes := map[int]string{}
	for _, f := range doc.Formats {
		codes[f.ID] = f.Code
	}
	for _, style := range doc.Styles {
		b.styles = append(b.styles, newNumberStyle(style.ID, codes[style.ID]))
	}
	return err
}

// promise ranks a sheet by the expected names in its header, and then by whether it has any numbers or dates.
func (g *grid) promise() int {
	n := 2 * g.r.matches(g.names)
	if slices.Contains(valueColumns(g.sample), true) {
		n++
	}
	return n
}

// chooseSheet opens the most promising sheet, if there is just one.
func (r *Reader) chooseSheet(book *workbook, sheets []sheetEntry) error {
	var best *grid
	var rivals []string
	for _, entry := range sheets {
		if entry.State != "" && entry.State != "visible" && len(sheets) > 1 {
			continue
		} else if book.parts[entry.part] == nil {
			return r.errorf(0, "it is damaged: the sheet %q is missing; save it again", entry.Name)
		}
		in, err := book.parts[entry.part].Open()
		if err != nil {
			return err
		}
		r.closers = append(r.closers, in)
		g, err := newGrid(r, (&sheet{workbook: book, in: newXMLDecoder(in)}).next)
		switch {
		case err != nil:
			return err
		case len(g.sample) == 0:
		case best == nil || g.promise() > best.promise():
			best, rivals = g, []string{entry.Name}
		case g.promise() == best.promise():
			rivals = append(rivals, entry.Name)
		}
	}
	switch {
	case best == nil:
		return r.errorf(0, "it is empty")
	case len(rivals) > 1:
		return r.errorf(0, "several sheets could hold the table; give %s one of %q", sheetOption, rivals)
	}
	return best.open()
}
