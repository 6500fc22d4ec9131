package cli

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// fenced matches a block of Markdown: its language, the name of the file to save it as, and its text.
var fenced = regexp.MustCompile("(?ms)^```(\\w+) ?(\\S*)\n(.*?)^```$")

// interpreters run the blocks of a language. A shell stops whatever it leaves in the background.
var interpreters = map[string][]string{
	"sh":     {"bash", "-e", "-c", `trap 'kill $(jobs -p) 2>/dev/null || true' EXIT; . "$0"`},
	"python": {"python3"},
	"r":      {"Rscript"},
}

// TestGuides follows each guide in an empty folder, which is a Go module that uses this checkout.
func TestGuides(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains models")
	}
	root, _ := filepath.Abs("../..")
	for guide, want := range map[string]string{
		"wear": `change it before cycle \d+`, "experiment": `best found: 7[01][.\d]*,6\.[6-9]\d*,6[56]`, "service": `"low":0\.\d+`,
		"clinical": `(?s)100 mg: 0\.[0-4]\d*\n.*400 mg: (0\.[5-9]|1)`,
	} {
		t.Run(guide, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(root, "docs", "guides", guide+".md"))
			if err != nil {
				t.Fatal(err)
			}
			dir, printed := t.TempDir(), ""
			save := func(name, text string) {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			save("go.mod", "module example.com/guide\n\ngo 1.26.0\n")
			save("go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root))
			for _, block := range fenced.FindAllStringSubmatch(strings.ReplaceAll(string(text), "127.0.0.1:8090", freeAddress(t)), -1) {
				language, name, interpreter := block[1], block[2], interpreters[block[1]]
				if name != "" {
					save(name, block[3])
				} else if interpreter != nil {
					save("block", block[3])
					printed += runBlock(t, dir, language, interpreter)
				}
			}
			if !regexp.MustCompile(want).MatchString(printed) {
				t.Errorf("nothing matches %s in\n%s", want, printed)
			}
			t.Log(printed)
		})
	}
}

func runBlock(t *testing.T, dir, language string, interpreter []string) string {
	if _, err := exec.LookPath(interpreter[0]); err != nil && language == "sh" {
		t.Skip(err)
	} else if err != nil {
		return fmt.Sprintf("not run: %v\n", err)
	}
	cmd := exec.Command(interpreter[0], append(interpreter[1:], "./block")...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK="+filepath.Join(dir, "go.work"), "GOFLAGS=-buildvcs=false", "no_proxy=127.0.0.1")
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("a block of %s: %v\n%s", language, err, printed)
	}
	return string(printed)
}

func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}
