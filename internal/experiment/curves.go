package experiment

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/fit"
)

// curveSuffix ends the name of the file that holds an unfinished run's curve, beside its checkpoint.
const curveSuffix = ".curve"

// follow has a run take its tests as it trains. Nothing is chosen by them.
func (j *job) follow(s *fit.Settings, m trained, path string) error {
	j.Curve = map[int][]measure{}
	kept, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(kept, &j.Curve)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s cannot be read (%w); delete it", path, err)
	}
	s.Watch = func(step int, e *ensemble.Ensemble) error {
		m.ensemble = e
		j.Curve[step] = j.measure(m)
		for i := range j.Curve[step] {
			j.Curve[step][i].Tasks = nil
		}
		data, err := json.Marshal(j.Curve)
		if err != nil {
			return err
		}
		return atomicfile.WriteFile(path, data)
	}
	return nil
}
