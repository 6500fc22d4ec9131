// Package heed learns from many past tasks (patients, engines, sites, users) and predicts a new one
// from a few observations, with calibrated uncertainty and no refit.
//
// [Train] learns a [Model] from a long table, which has a row for each observation.
// [Model.Condition] takes one task's observations and returns its [Posterior], and
// [Posterior.Predict] gives a distribution for each row asked for. [Model.Predict] does both for a
// table of many tasks. Programs with plain numbers can use [TrainFloats], [TrainSimulator],
// [Model.ConditionFloats] and [Posterior.PredictFloats], which need no table.
//
// Everything is in the user's units. The package never prints or exits, and answers bad input with
// an error; one about a cell is a [*table.Error], which names its file, row and column.
package heed

import (
	"encoding/json"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/parallel"
)

// ErrUsage matches, by [errors.Is], an error that lies in settings or options and not in data.
var ErrUsage = diag.ErrUsage

// MaxThreads is the most threads that can be asked for.
const MaxThreads = parallel.MaxThreads

// recast returns an inner package's result as the type that documents it here. The two share their JSON.
func recast[T any](result any, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	out := new(T)
	return out, json.Unmarshal(text, out)
}
