package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"
	"strings"

	"github.com/heed-np/heed/internal/diag"
)

// Version is the format that this package writes, and the newest that it reads.
const Version = 2

// Limits on a file.
const (
	MaxHeaderBytes = 100_000_000 // the safetensors format's own limit
	MaxBytes       = 4 << 30
)

// The ways in which a file can be unfit. Errors from reading wrap one of them.
var (
	ErrForeign   = errors.New("not a heed model file")
	ErrTruncated = errors.New("the file is cut short; copy it again")
	ErrAltered   = errors.New("the file was altered or damaged after it was saved")
	ErrNewer     = errors.New("the file was saved by a newer heed; upgrade to open it")
)

// container is the contents of a safetensors file: text by key, and arrays by name.
type container struct {
	metadata map[string]string
	tensors  []tensor
}

type tensor struct {
	name, dtype string
	shape       []int
	data        []byte
}

// entry places a tensor in the bytes after the header.
type entry struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

const (
	metadataKey = "__metadata__"
	lengthBytes = 8
	checksumKey = `"checksum":"`
	sumDigits   = 2 * sha256.Size
	// opening starts every header that heed writes, since JSON keys are sorted.
	opening = `{"` + metadataKey + `":{`
)

// encode returns the file's bytes, marked as being of the given format.
func (c *container) encode(format string) ([]byte, error) {
	c.metadata["format"] = format
	c.metadata["format_version"] = strconv.Itoa(Version)
	c.metadata["checksum"] = strings.Repeat("0", sumDigits)
	header := map[string]any{metadataKey: c.metadata}
	var size int64
	for _, t := range c.tensors {
		end := size + int64(len(t.data))
		header[t.name], size = entry{t.dtype, t.shape, [2]int64{size, end}}, end
	}
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	for len(text)%lengthBytes != 0 { // aligns the tensors, for readers that map the file
		text = append(text, ' ')
	}
	if size += lengthBytes + int64(len(text)); len(text) > MaxHeaderBytes || size > MaxBytes {
		return nil, fmt.Errorf("the model would take %d bytes, %d of them text, which is past the limit", size, len(text))
	}
	file := append(binary.LittleEndian.AppendUint64(make([]byte, 0, size), uint64(len(text))), text...)
	for _, t := range c.tensors {
		file = append(file, t.data...)
	}
	seal(file)
	return file, nil
}

// seal sets the file's checksum: the SHA-256 of all its other bytes. It reports whether that was
// right already.
func seal(file []byte) (intact bool) {
	at := bytes.Index(file, []byte(checksumKey)) + len(checksumKey)
	if at < len(checksumKey) || at+sumDigits > len(file) {
		return false
	}
	hash := sha256.New()
	hash.Write(file[:at])
	hash.Write(file[at+sumDigits:])
	sum := hex.AppendEncode(nil, hash.Sum(nil))
	intact = bytes.Equal(sum, file[at:at+sumDigits])
	copy(file[at:], sum)
	return intact
}

// stored is a file that has been read and found intact.
type stored struct {
	metadata map[string]string
	entries  map[string]entry
	data     []byte
	version  int
}

// sizeOf returns how many bytes r holds, or 0 if it cannot tell.
func sizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case interface{ Len() int }:
		return int64(r.Len())
	case fs.File:
		if info, err := r.Stat(); err == nil {
			return info.Size()
		}
	}
	return 0
}

// read takes in a file of the given format. Memory grows only with the bytes that are really there.
func read(r io.Reader, format string) (*stored, error) {
	var file bytes.Buffer
	// fill reads until the file has n bytes, and reports whether there were so many.
	var readErr error
	fill := func(n int64) bool {
		if _, err := io.CopyN(&file, r, n-int64(file.Len())); err != nil && !errors.Is(err, io.EOF) {
			readErr = err
		}
		return int64(file.Len()) >= n
	}
	fail := func(err error) (*stored, error) {
		if readErr != nil {
			err = readErr
		}
		return nil, err
	}

	whole := fill(lengthBytes + int64(len(opening)))
	if file.Len() == 0 {
		return fail(fmt.Errorf("%w: it is empty", ErrForeign))
	}
	start := file.Bytes()[min(lengthBytes, file.Len()):]
	if !whole && len(start) > 0 && bytes.HasPrefix([]byte(opening), start) {
		return fail(ErrTruncated)
	}
	if !whole || start[0] != '{' {
		return fail(ErrForeign)
	}
	length := binary.LittleEndian.Uint64(file.Bytes())
	if length > MaxHeaderBytes {
		return fail(ErrForeign)
	}
	ours := string(start) == opening
	file.Grow(int(min(sizeOf(r), math.MaxInt32/2)) + bytes.MinRead)
	dataStart := lengthBytes + int64(length)
	if !fill(dataStart) {
		return fail(ErrTruncated)
	}
	s, err := parseHeader(file.Bytes()[lengthBytes:dataStart])
	if err != nil && ours {
		return fail(fmt.Errorf("%w: its header cannot be read", ErrAltered))
	} else if err != nil {
		return fail(ErrForeign)
	}
	if err := s.identify(format); err != nil {
		return fail(err)
	}
	end := dataStart
	for _, e := range s.entries {
		end = max(end, dataStart+min(e.Offsets[1], MaxBytes))
	}
	switch {
	case !fill(end):
		return fail(ErrTruncated)
	case fill(end+1) || readErr != nil:
		return fail(fmt.Errorf("%w: it has extra bytes at its end", ErrAltered))
	case !seal(file.Bytes()):
		return fail(fmt.Errorf("%w: its checksum does not match", ErrAltered))
	}
	s.data = file.Bytes()[dataStart:]
	return s, nil
}

func parseHeader(text []byte) (*stored, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return nil, err
	}
	s := &stored{entries: make(map[string]entry, len(fields))}
	for name, field := range fields {
		var err error
		if name == metadataKey {
			err = json.Unmarshal(field, &s.metadata)
		} else {
			var e entry
			err = json.Unmarshal(field, &e)
			s.entries[name] = e
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *stored) identify(format string) error {
	version, err := strconv.Atoi(s.metadata["format_version"])
	switch found := s.metadata["format"]; {
	case found == checkpointFormat && found != format:
		return fmt.Errorf("%w: %w", ErrForeign, diag.Errorf("it is the checkpoint of an unfinished run; finish that with %s", diag.Setting("resume")))
	case found != format:
		return fmt.Errorf("%w: it is a safetensors file from another program", ErrForeign)
	case err != nil || version < 1:
		return fmt.Errorf("%w: it has no format version", ErrAltered)
	case version > Version:
		return fmt.Errorf("%w (it is format %d, and this heed reads format %d)", ErrNewer, version, Version)
	}
	s.version = version
	return nil
}

// bytes returns the bytes of a tensor.
func (s *stored) bytes(name, dtype string) ([]byte, error) {
	e, ok := s.entries[name]
	from, to := e.Offsets[0], e.Offsets[1]
	if !ok || e.Type != dtype || from < 0 || from > to || to > int64(len(s.data)) {
		return nil, fmt.Errorf("the tensor %q is missing or misplaced", name)
	}
	return s.data[from:to], nil
}
