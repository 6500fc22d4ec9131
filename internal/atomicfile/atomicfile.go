// Package atomicfile writes files that appear whole or not at all.
//
// It streams to a hidden file beside the target and renames that into place. (renameio streams
// only on Unix, and its portable form needs the whole file in memory.)
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// A File collects what is written to it until Commit puts it in place.
type File struct {
	file   *os.File
	path   string // as the user gave it
	target string // what Commit replaces; "" when writing straight to a stream
}

// Create starts a file at path. An existing file keeps its contents until Commit, and its
// permissions after. A symbolic link is followed, and a stream is written directly.
func Create(path string) (*File, error) { return create(path, false) }

func create(path string, private bool) (*File, error) {
	old, err := os.Stat(path)
	exists := err == nil
	switch {
	case path == "":
		return nil, errors.New("the output has no name")
	case exists && old.IsDir():
		return nil, fmt.Errorf("cannot write %s: it is a folder; name a file in it", path)
	case !exists && !errors.Is(err, fs.ErrNotExist):
		return nil, failure(path, err)
	case IsStream(path):
		stream, err := openStream(path)
		return &File{file: stream, path: path}, failure(path, err)
	}
	mode := fs.FileMode(0o666)
	if exists {
		// A rename would replace even a read-only file, so ask for leave to write it.
		probe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, failure(path, err)
		}
		probe.Close()
		mode = old.Mode().Perm()
	}
	if private {
		mode = 0o600
	}
	f := &File{path: path, target: resolve(path)}
	dir := filepath.Dir(f.target)
	f.file, err = os.OpenFile(filepath.Join(dir, ".heed-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot write %s: the folder %s does not exist; create it first", path, dir)
	} else if err != nil {
		return nil, failure(path, err)
	}
	if exists {
		_ = f.file.Chmod(mode) // undoes the umask; some file systems have no permissions
	}
	return f, nil
}

// descriptor matches the resolved name of a file that a process has open.
var descriptor = regexp.MustCompile(`^/(dev|proc/.+)/fd/\d+$`)

// resolve follows symbolic links, even to a file that does not exist yet. It stops at a descriptor.
func resolve(path string) string {
	const maxLinks = 255
	for range maxLinks {
		dir, name := filepath.Split(path) // Dir and Join would undo a ".." that follows a link
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			break
		}
		path = filepath.Join(dir, name)
		link, err := os.Readlink(path)
		if err != nil || descriptor.MatchString(path) {
			break
		}
		if path = link; !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return path
}

// IsStream reports whether path is a device, a pipe, or a descriptor such as /dev/stdout, even one
// that the shell has redirected to a file. A stream is added to, never replaced.
func IsStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir() || descriptor.MatchString(resolve(path))
}

func openStream(path string) (*os.File, error) {
	target := resolve(path)
	if fd, err := strconv.Atoi(filepath.Base(target)); err == nil && target == resolve("/dev/fd/"+strconv.Itoa(fd)) {
		return duplicate(fd, path) // opening it again would not share the shell's place in the file
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

// Write adds p to the file.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, failure(f.path, err)
}

// Commit puts the file in place once its contents have reached the disk.
func (f *File) Commit() error {
	defer f.Discard()
	if f.target == "" {
		return failure(f.path, f.file.Close())
	}
	if err := cmp.Or(f.file.Sync(), f.file.Close()); err != nil {
		return failure(f.path, err)
	}
	if err := os.Rename(f.file.Name(), f.target); err != nil {
		return failure(f.path, err)
	}
	// Until its folder is synced, a power cut can undo the rename. Not every system can sync one.
	if dir, err := os.Open(filepath.Dir(f.target)); err == nil {
		_ = dir.Sync()
		dir.Close()
	}
	return nil
}

// Discard drops what was written. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	f.file.Close()
	if f.target != "" {
		os.Remove(f.file.Name())
	}
}

// Write replaces the file at path with what write produces, unless that fails.
func Write(path string, write func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := write(f); err != nil {
		return err
	}
	return f.Commit()
}

// WriteFile replaces the file at path with data.
func WriteFile(path string, data []byte) error { return writeFile(path, data, false) }

// WritePrivate is [WriteFile] for a file that only its owner may ever read.
func WritePrivate(path string, data []byte) error { return writeFile(path, data, true) }

func writeFile(path string, data []byte, private bool) error {
	f, err := create(path, private)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// Check reports, before any long work, why path could not be written: its folder is missing or
// read-only, the disk is full, or it is one of the inputs under any name. It changes nothing.
// The paths "" and "-" stand for the standard streams.
func Check(path string, inputs ...string) error {
	if path == "" || path == "-" {
		return nil
	}
	if out, err := os.Stat(path); err == nil && out.Mode().IsRegular() {
		for _, input := range inputs {
			in, err := os.Stat(input)
			if input == "-" {
				in, err = os.Stdin.Stat()
			}
			if err == nil && os.SameFile(in, out) {
				return fmt.Errorf("cannot write %s: it is also an input; choose another name for the output", path)
			}
		}
	}
	if _, err := os.Stat(path); err == nil && IsStream(path) {
		return nil // trying it would add to it, or end a pipe's reader
	}
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	_, err = f.Write([]byte{0})
	return err
}

// failure words an error in terms of the user's path, not the hidden file's.
func failure(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
