package experiment

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// Patterns for how heed's own files begin. The records cannot say which files those are, since a user
// may delete them.
const (
	ownCSV         = `^model,setting,metric,value,stderr\s`
	ownDifferences = `^model,rival,setting,metric,value,stderr\s`
	ownCurves      = `^model,setting,metric,steps,value,stderr\s`
	ownMarkdown    = `^# .*\s+.*\s+Each heading is a training and a test\.`
	ownRatings     = `^user,film,rating,timestamp,age,sex,occupation,unknown,`
	// Most programs put metadata between a PNG file's header and its pixels. Go's encoder puts none.
	ownFigure = `(?s)^.PNG.{8}IHDR.{1,21}IDAT`
)

// checkOverwrites refuses a folder in which a run could replace a file that heed did not write.
func (s *runner) checkOverwrites() error {
	files := map[string]string{resultsFile: ownCSV, markdownFile: ownMarkdown, differencesFile: ownDifferences}
	if s.Size == Long {
		files[curvesFile], files[curvesFigure] = ownCurves, ownFigure
	}
	maps.Copy(files, s.experiment.files)
	for _, model := range Models() {
		for _, training := range s.experiment.Trainings {
			if s.wants(training) && (len(s.Models) == 0 || slices.Contains(s.Models, model)) {
				stem := figureStem(model, training)
				files[stem+".png"], files[stem+".attention.png"] = ownFigure, ownFigure
			}
		}
	}
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(s.Dir, name))
		return err == nil
	}
	// Until heed has used a folder, no figure in it is heed's.
	unused := !exists(runsFolder) && !exists(resultsFile)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(s.Dir, name)
		if exists(name) && (unused && files[name] == ownFigure || !begins(path, files[name])) {
			return fmt.Errorf("%s was not written by heed reproduce, which would replace it; move it, or choose another -o", path)
		}
	}
	return nil
}

// begins reports whether the start of a regular file matches a pattern.
func begins(path, pattern string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // Opening a pipe would block.
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 1024))
	return regexp.MustCompile(pattern).Match(start)
}
