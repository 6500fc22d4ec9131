package picture

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// Limits on learning from pictures. Package heed documents them.
const (
	MaxSide           = 64
	MaxTrainingPixels = 4 << 20
)

// The columns of a table of pictures.
var (
	taskColumn    = []string{"picture"}
	placeColumns  = []string{"row", "column"}
	greyColumn    = []string{"grey"}
	colourColumns = []string{"red", "green", "blue"}
)

// ReadTable reads a collection of pictures as a table: a task column, two of place, and then the channels.
func ReadTable(path string, side int) (_ *table.Table, warnings []diag.Warning, err error) {
	const usualSide = 32
	if side = cmp.Or(side, usualSide); side < 2 || side > MaxSide {
		return nil, nil, diag.Usagef("the size of the pictures must be from 2 to %d", MaxSide)
	}
	var grids []*image.NRGBA
	collect := func(p image.Image) {
		size := image.Pt(min(p.Bounds().Dx(), side), min(p.Bounds().Dy(), side))
		if len(grids) > 0 {
			size = grids[0].Rect.Size()
		}
		grids = append(grids, Scale(p, p.Bounds(), size))
	}
	most := min(MaxTrainingPixels/(side*side), 1<<16)
	more, err := Walk(path, most, collect)
	if errors.Is(err, ErrNone) {
		if part, absent := Part(path, "train"); absent == nil {
			more, err = Walk(part, most, collect)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if len(grids) < schema.MinTasks {
		return nil, nil, fmt.Errorf("%s holds only one picture; training needs at least %d, and does well with hundreds", path, schema.MinTasks)
	}
	if more {
		warnings = []diag.Warning{{Kind: "rows_skipped", Message: fmt.Sprintf("%s: only the first %d pictures are used, which is the limit at this size", path, most)}}
	}
	t, err := pixelTable(grids)
	return t, warnings, err
}

func pixelTable(grids []*image.NRGBA) (*table.Table, error) {
	names := colourColumns
	if Channels(grids) == 1 {
		names = greyColumn
	}
	width, pixels := grids[0].Rect.Dx(), len(grids[0].Pix)/4
	places := make([]float64, 0, 3*pixels*len(grids))
	levels := make([]float64, 0, len(names)*pixels*len(grids))
	for i, grid := range grids {
		for pixel := range pixels {
			places = append(places, float64(i+1), float64(pixel/width), float64(pixel%width))
			levels = AppendLevels(levels, grid, pixel, len(names))
		}
	}
	return table.New(append(schema.FloatColumns(slices.Concat(taskColumn, placeColumns), places), schema.FloatColumns(names, levels)...)...)
}
