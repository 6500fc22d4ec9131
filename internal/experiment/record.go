package experiment

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/heed-np/heed/internal/atomicfile"
)

// What the folder of an experiment holds.
const (
	resultsFile     = "results.csv"
	markdownFile    = "results.md"
	differencesFile = "differences.csv"
	curvesFile      = "curves.csv"
	curvesFigure    = figuresFolder + "/curves.png"
	runsFolder      = "runs"
	figuresFolder   = "figures"
)

// figureStem is how the names of a model's figures start.
func figureStem(model, training string) string {
	return filepath.Join(figuresFolder, model+"."+training)
}

// record is a finished run.
type record struct {
	Experiment string `json:"experiment"`
	Model      string `json:"model"`
	Training   string `json:"training"`
	Seed       uint64 `json:"seed"`
	// Data is the same for runs on the same data and tests, and Recipe for those that differ only in their seed.
	Data     string    `json:"data"`
	Recipe   string    `json:"recipe"`
	Steps    int       `json:"steps"`
	Batch    int       `json:"batch"`
	Networks int       `json:"networks"`
	Floor    float64   `json:"sigma_floor"`
	Measures []measure `json:"measures"`
	// Curve has the measures at earlier steps.
	Curve map[int][]measure `json:"curve,omitempty"`
}

func (r *record) name() string { return fmt.Sprintf("%s.%s.%d", r.Model, r.Training, r.Seed) }

func (r *record) path(dir string) string { return filepath.Join(dir, runsFolder, r.name()+".json") }

func (r *record) save(dir string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(r.path(dir), append(data, '\n'))
}

func readRecords(dir, experiment string) (records []record, err error) {
	entries, err := os.ReadDir(filepath.Join(dir, runsFolder))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		path := filepath.Join(dir, runsFolder, entry.Name())
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var r record
		if err := json.Unmarshal(data, &r); err != nil || r.path(dir) != path {
			return nil, fmt.Errorf("%s is not the record of a run; delete it", path)
		}
		if r.Experiment != experiment {
			return nil, fmt.Errorf("%s holds runs of %s; choose another -o", dir, r.Experiment)
		}
		records = append(records, r)
	}
	return records, nil
}

// digest returns a short fingerprint of values that JSON can hold.
func digest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values)
	return fmt.Sprintf("%.6x", hash.Sum(nil))
}
