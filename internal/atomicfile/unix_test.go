//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestADescriptorIsAddedTo(t *testing.T) {
	forms := []string{"/dev/fd/%d"}
	if runtime.GOOS == "linux" {
		forms = append(forms, "/proc/self/fd/%d")
	}
	for _, form := range forms {
		for _, flag := range []int{os.O_APPEND, os.O_TRUNC} { // as after >> and >
			path, link := oldFile(t), filepath.Join(t.TempDir(), "link")
			log, err := os.OpenFile(path, os.O_WRONLY|flag, 0)
			if err != nil {
				t.Fatal(err)
			}
			name := fmt.Sprintf(form, log.Fd())
			fmt.Fprint(log, "1")
			if err := errors.Join(os.Symlink(name, link), Check(name), WriteFile(name, []byte("2")), WriteFile(link, []byte("3"))); err != nil {
				t.Error(err)
			}
			fmt.Fprint(log, "4")
			if Check(name, path) == nil {
				t.Error("a descriptor of an input passed")
			}
			log.Close()
			wantOnly(t, path, map[int]string{os.O_APPEND: "old1234", os.O_TRUNC: "1234"}[flag])
		}
	}
	if Check("/dev/fd/999") == nil {
		t.Error("a descriptor that is not open passed")
	}
}

func TestDanglingLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(os.MkdirAll("a/b", 0o777), os.Mkdir("a/c", 0o777), os.Symlink("a/b", "short"),
		os.Symlink("../c/out", "a/b/second"), os.Symlink("short/second", "first"), Check("first"), WriteFile("first", []byte("new")))
	if err != nil {
		t.Fatal(err)
	}
	wantOnly(t, "a/c/out", "new")
	for link, to := range map[string]string{"loop": "loop", "lost": "absent/out"} {
		if err := os.Symlink(to, link); err != nil || WriteFile(link, nil) == nil {
			t.Errorf("a link to %s was written: %v", to, err)
		}
	}
}

func TestAPrivateFileIsNeverReadableByOthers(t *testing.T) {
	path := oldFile(t)
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{path, path + ".new"} {
		f, err := create(path, true)
		if err != nil {
			t.Fatal(err)
		}
		during, _ := f.file.Stat()
		f.Discard()
		if err := WritePrivate(path, []byte("new")); err != nil {
			t.Fatal(err)
		}
		if after, _ := os.Stat(path); during.Mode() != 0o600 || after.Mode() != 0o600 {
			t.Errorf("the mode is %v, then %v", during.Mode(), after.Mode())
		}
	}
}
