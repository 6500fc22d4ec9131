package picture

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
)

// CompleteOptions are heed.CompleteOptions.
type CompleteOptions struct {
	Mask image.Image
	Keep int
	Seed uint64
}

// Complete returns the picture with its missing pixels filled in by a model of pictures.
func Complete(m *predict.Model, p image.Image, o CompleteOptions) (*image.NRGBA, error) {
	size, err := gridOf(m.Schema)
	if err != nil {
		return nil, err
	}
	if err := o.check(p, size); err != nil {
		return nil, err
	}
	holed, kept := cutOut(p, o.Mask)
	if kept == 1 && o.Keep == 0 && o.Mask == nil {
		return nil, diag.Usagef("the picture has no transparent pixels; say what to fill in with %s IMAGE or %s N", diag.Setting("mask"), diag.Setting("keep"))
	}
	grid := Scale(holed, holed.Rect, size)
	var known, unknown []int
	for _, pixel := range rand.New(rand.NewPCG(o.Seed, 0)).Perm(size.X * size.Y) {
		// The test is relative, so that kept pixels count even if they are scattered thinly over a large picture.
		if alpha := &grid.Pix[4*pixel+3]; float64(*alpha) > 255*kept/2 && (o.Keep == 0 || len(known) < o.Keep) {
			*alpha, known = 255, append(known, pixel)
		} else {
			unknown = append(unknown, pixel)
		}
	}
	if err := fillIn(m, grid, known, unknown); err != nil {
		return nil, err
	}
	whole := Scale(grid, grid.Rect, holed.Rect.Size())
	if o.Keep == 0 {
		draw.Draw(whole, whole.Rect, holed, image.Point{}, draw.Over)
	}
	return whole, nil
}

// gridOf returns the size of the pictures that a model learnt from.
func gridOf(s *schema.Schema) (image.Point, error) {
	if x, y := s.X, s.Names(schema.Output); slices.Equal(s.Names(schema.Known), placeColumns) && (slices.Equal(y, greyColumn) || slices.Equal(y, colourColumns)) {
		if min(x[0].Max, x[1].Max) >= 0 && max(x[0].Max, x[1].Max) < MaxSide {
			return image.Pt(int(x[1].Max)+1, int(x[0].Max)+1), nil
		}
	}
	return image.Point{}, errors.New("the model did not learn from pictures; make one with heed train --images PATH")
}

func (o *CompleteOptions) check(p image.Image, grid image.Point) error {
	switch {
	case p == nil || p.Bounds().Empty():
		return diag.Usagef("there is no picture to complete")
	case p.Bounds().Dx() > MaxPixels/p.Bounds().Dy():
		return fmt.Errorf("the picture is over the limit of %d pixels; scale it down", MaxPixels)
	case o.Keep < 0 || o.Keep > grid.X*grid.Y:
		return diag.Usagef("%s must be from 1 to %d, since the model sees %d by %d pixels", diag.Setting("keep"), grid.X*grid.Y, grid.X, grid.Y)
	case o.Mask != nil && o.Mask.Bounds().Size() != p.Bounds().Size():
		return fmt.Errorf("the mask is %d by %d pixels and the picture %d by %d; give them the same size",
			o.Mask.Bounds().Dx(), o.Mask.Bounds().Dy(), p.Bounds().Dx(), p.Bounds().Dy())
	}
	return nil
}

// cutOut returns a copy of the picture in which each pixel is opaque or, if it is to be filled in, blank.
// It also returns the share of them that are opaque.
func cutOut(p, mask image.Image) (holed *image.NRGBA, kept float64) {
	size := p.Bounds().Size()
	holed = image.NewNRGBA(image.Rectangle{Max: size})
	draw.Draw(holed, holed.Rect, p, p.Bounds().Min, draw.Src)
	masked := func(pixel int) bool {
		at := mask.Bounds().Min.Add(image.Pt(pixel%size.X, pixel/size.X))
		return color.GrayModel.Convert(mask.At(at.X, at.Y)).(color.Gray).Y >= 128
	}
	for pixel := range size.X * size.Y {
		if rgba := holed.Pix[4*pixel:][:4]; !Known(holed, pixel) || mask != nil && masked(pixel) {
			clear(rgba)
		} else {
			rgba[3], kept = 255, kept+1
		}
	}
	return holed, kept / float64(size.X*size.Y)
}

// fillIn predicts a grid's unknown pixels from its known ones.
func fillIn(m *predict.Model, grid *image.NRGBA, known, unknown []int) error {
	channels, width := len(m.Schema.Y), grid.Rect.Dx()
	places := func(pixels []int) (x []float64) {
		for _, pixel := range pixels {
			x = append(x, float64(pixel/width), float64(pixel%width))
		}
		return x
	}
	var levels []float64
	for _, pixel := range known {
		levels = AppendLevels(levels, grid, pixel, channels)
	}
	posterior, err := m.SingleFloats(places(known), levels)
	at, atErr := m.Schema.ReadFloats(places(unknown), nil, 0)
	if err := cmp.Or(err, atErr); err != nil {
		return err
	}
	answers := posterior.Predict(at, nil)
	for i, pixel := range unknown {
		SetLevels(grid, pixel, channels, func(channel int) float64 { return answers.At(i, channel).Mean() })
	}
	return nil
}
