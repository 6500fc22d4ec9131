package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/table"
)

// keep, if set, is a folder that holds trained models from one run to the next.
var keep string

// train returns the model of some named data.
func train(name string, data *table.Table, cfg heed.Config) *heed.Model {
	if keep == "" {
		return must(heed.Train(context.Background(), data, cfg))
	}
	path := filepath.Join(keep, fmt.Sprintf("%s-%s-%d-%d-%d.heed", name, cfg.Model, cfg.Steps, cfg.Ensemble, cfg.Seed))
	m, err := heed.Load(path)
	if err != nil {
		m = must(heed.Train(context.Background(), data, cfg))
		check(m.Save(path))
	}
	return m
}
