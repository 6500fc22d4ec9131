package heed

import (
	"cmp"
	"image"

	"github.com/heed-np/heed/internal/picture"
	"github.com/heed-np/heed/table"
)

// Limits on learning from pictures.
const (
	// MaxPictureSide is the most pixels along a side of the grid that a model sees.
	MaxPictureSide = picture.MaxSide
	// MaxTrainingPixels is the most pixels on those grids, over all pictures; later pictures are left out.
	MaxTrainingPixels = picture.MaxTrainingPixels
)

// Pictures is a collection of pictures as a table, with a task for each picture and a row for each pixel.
type Pictures struct {
	// Table has the columns picture, row and column, and then grey or red, green and blue, from 0 to 1.
	// A transparent pixel is missing.
	Table    *table.Table
	Warnings []Warning
}

// ReadPictures reads the PNG and JPEG files of a folder or of a zip or tar archive, or an idx file like
// MNIST's. Each is scaled to the size of the first, but to no more than side by side pixels; 0 stands for 32.
func ReadPictures(path string, side int) (*Pictures, error) {
	t, warnings, err := picture.ReadTable(path, side)
	if err != nil {
		return nil, err
	}
	return &Pictures{Table: t, Warnings: warningsOf(warnings)}, nil
}

// Config returns cfg with the table's columns, and with defaults that suit pictures. Given it and the
// table, [Train] returns a model for [Model.Complete].
func (p *Pictures) Config(cfg Config) Config {
	names := p.Table.Names()
	cfg.Task, cfg.X, cfg.Y = names[:1:1], names[1:3:3], names[3:]
	// Each picture gives so many different episodes that one network, trained for longer, does best.
	cfg.Ensemble, cfg.Batch = cmp.Or(cfg.Ensemble, 1), cmp.Or(cfg.Batch, 8)
	cfg.ContextSize, cfg.TargetSize = cmp.Or(cfg.ContextSize, Range{Min: 1, Max: 200}), cmp.Or(cfg.TargetSize, Range{Min: 64, Max: 64})
	return cfg
}

// CompleteOptions say which pixels [Model.Complete] fills in, besides any that are transparent.
type CompleteOptions struct {
	// Mask, if set, has the picture's size. It is white over the pixels to fill in, and black or
	// transparent over those to keep.
	Mask image.Image
	// Keep, if set, shows the model only so many pixels of its grid, which Seed chooses at random.
	Keep int
	Seed uint64
}

// Complete returns the picture with its missing pixels filled in by their predicted means. The model
// must have learnt from [Pictures]. It works on its own small grid, so in a larger picture the parts
// that it fills in are less sharp than those that were kept.
func (m *Model) Complete(p image.Image, o CompleteOptions) (*image.NRGBA, error) {
	return picture.Complete(m.predictor, p, picture.CompleteOptions(o))
}
