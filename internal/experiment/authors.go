package experiment

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/heed-np/heed/internal/ensemble"
	"github.com/heed-np/heed/internal/model"
	"github.com/heed-np/heed/internal/task"
)

// authorsPrefix starts the names of the rows that score the authors' own weights.
const authorsPrefix = "authors-"

// readAuthors returns the networks that the paper's authors released for predator-prey, by their rows' names.
func readAuthors(dir string) (map[string]*ensemble.Ensemble, error) {
	networks, shape := map[string]*ensemble.Ensemble{}, task.Bare(1, 2)
	for _, name := range []string{"npsa", "anp", "np", "cnp"} {
		settings, err := model.Defaults(name)
		if err := cmp.Or(err, settings.Preset("released")); err != nil {
			return nil, err
		}
		n, err := ensemble.NewNetwork(settings, &shape)
		path := filepath.Join(dir, name+".safetensors")
		file, readErr := os.ReadFile(path)
		if err := cmp.Or(err, readErr); err != nil {
			return nil, err
		}
		if n.Weights, err = model.ReadReleased(n.Layout, file); err != nil {
			return nil, fmt.Errorf("%s does not hold the authors' %s: %w", path, name, err)
		}
		networks[authorsPrefix+name] = &ensemble.Ensemble{Shape: &shape}
		networks[authorsPrefix+name].Add(n, 1)
	}
	return networks, nil
}
