package experiment

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heed-np/heed/internal/shared"
)

// The figures are those of the authors' own code, on other random contexts.
func TestTheAuthorsWeightsScoreAsInTheirCode(t *testing.T) {
	t.Parallel()
	o := tiny(t, nil)
	o.Data, o.Weights, o.Trainings = shared.Path(t, "data", "hare-lynx"), shared.Path(t, "reference"), []string{"clean"}
	found := figures(t, &predatorPrey, o)
	for name, want := range map[string]float64{"cnp": -2.65, "anp": -1.69, "npsa": 2.41} {
		if got := found[authorsPrefix+name+",clean/hare-lynx,context_loglik"]; math.Abs(got-want) > 0.1*math.Abs(want) {
			t.Errorf("their %s scores %v on the context, want about %v", name, got, want)
		}
	}
}

func TestWrongWeightsAreRefused(t *testing.T) {
	header := func(json string) string { return string(rune(len(json))) + strings.Repeat("\x00", 7) + json }
	for want, file := range map[string]string{
		"does not hold the authors' npsa": "PK",
		"no tensor gives":                 header(`{}`),
		`"w" has no place`:                header(`{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`) + "1234",
		`.bias" has no place`:             header(`{"_decoder.hidden_to_mu.bias":{"dtype":"F32","shape":[5],"data_offsets":[0,20]}}`) + strings.Repeat("1234", 5),
	} {
		o := tiny(t, nil)
		o.Weights = t.TempDir()
		must(t, os.WriteFile(filepath.Join(o.Weights, "npsa.safetensors"), []byte(file), 0o600))
		if _, err := predatorPrey.Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
