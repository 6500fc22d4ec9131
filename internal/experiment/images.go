package experiment

import (
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"

	"golang.org/x/image/draw"

	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/picture"
	"github.com/heed-np/heed/internal/task"
)

var images = Experiment{
	Name:        "images",
	Description: "Completing pictures of 32 by 32 pixels, by the paper's protocol and by the public one",
	Trainings:   []string{"paper", "public"},
	Data:        "a folder that holds train and test, each a folder or archive of PNG or JPEG files, or that holds MNIST's idx files",
	plan:        planImages,
}

const (
	side   = 32
	pixels = side * side
)

// pictureSet is the pictures as one protocol sees them.
type pictureSet struct {
	// crop is the side of the middle square that is kept, or 0 for the whole picture.
	crop int
	// Pixel i of a row or column lies at i/half - 1.
	half  float32
	sizes sizes

	channels               int
	train, heldOut, tested []*image.NRGBA
}

func planImages(o *Options) (trainings []training, err error) {
	if o.wants("paper") {
		a := &pictureSet{crop: 95, half: side / 2, sizes: sizes{task.Range{Min: 100, Max: 299}, 100, 499}}
		t, err := a.training(o, "paper")
		if err != nil {
			return nil, err
		}
		t.models, t.floor = []string{"hybrid", "npsa", "npsa-released", "cnp", "np", "anp"}, paperFloor
		t.paper = bySize(o, budget{steps: 20, batch: 2}, budget{steps: 2000, batch: 2}, budget{steps: fullSteps, batch: 8, width: 512})
		t.own = bySize(o, budget{steps: 20, batch: 2}, budget{steps: 1500, batch: 2}, budget{steps: 50_000, batch: 8})
		t.tests = func() (tests []test) {
			for _, m := range []int{50, 100, 300, 500} {
				tests = append(tests, a.test(testName(o, fmt.Sprintf("context-%d", m)), rest(m, m), min(len(a.tested), bySize(o, 4, 150, 20_000))))
			}
			return tests
		}
		trainings = append(trainings, t)
	}
	if o.wants("public") {
		a := &pictureSet{half: (side - 1) / 2.0, sizes: sizes{task.Range{Min: 3, Max: 196}, 3, 199}}
		t, err := a.training(o, "public")
		if err != nil {
			return nil, err
		}
		t.models = []string{"hybrid", "npsa", "cnp", "anp", "tnp"}
		t.paper = bySize(o, budget{steps: 20, batch: 4}, budget{steps: 2000, batch: 4}, budget{steps: fullSteps, batch: 100})
		t.own = bySize(o, budget{steps: 40, batch: 4}, budget{steps: 8000, batch: 8, alone: true}, budget{steps: 100_000, alone: true})
		t.tests = func() []test {
			public := a.test(testName(o, "context-3-196"), a.sizes, bySize(o, 40, 1760, 20_000))
			// Patches of pure white or black reward a deviation near zero; these show how much of a score that is.
			public.floors = []float64{0.01, paperFloor}
			return []test{public}
		}
		trainings = append(trainings, t)
	}
	return trainings, nil
}

// training reads the pictures. The last twentieth of the training set is held out to stop and calibrate
// by, and under Validate the tenth before it stands in for the test set.
func (a *pictureSet) training(o *Options, name string) (t training, err error) {
	if a.train, err = a.read(o, "train", bySize(o, 200, 20_000, 1_000_000)); err != nil {
		return t, err
	}
	const leastPictures = 3
	count := len(a.train)
	if count < leastPictures {
		return t, fmt.Errorf("%s has %d pictures to train on, and at least %d are needed", o.Data, count, leastPictures)
	}
	setAside := func(n int) (last []*image.NRGBA) {
		cut := len(a.train) - max(n, 1)
		a.train, last = a.train[:cut:cut], a.train[cut:]
		return last
	}
	a.channels, a.heldOut = picture.Channels(a.train), setAside(count/20)
	if o.Validate {
		a.tested = setAside(count / 10)
	} else if a.tested, err = a.read(o, "test", bySize(o, 40, 1760, 20_000)); err != nil {
		return t, err
	}
	return training{
		name: name, origin: digest(count, a.train[0].Pix, len(a.tested), a.tested[0].Pix),
		data: func() fit.Data {
			d := generated(task.Bare(2, a.channels), a.source(a.train), a.source(a.heldOut))
			d.HeldEpisodes = 200 // Each has hundreds of readings.
			return d
		},
		draw: a.drawSheet,
	}, nil
}

func (a *pictureSet) read(o *Options, part string, most int) (pictures []*image.NRGBA, err error) {
	path, err := picture.Part(o.Data, part)
	if err != nil {
		return nil, err
	}
	more, err := picture.Walk(path, most, func(p image.Image) {
		kept := p.Bounds()
		if a.crop > 0 {
			kept = picture.Centre(kept, a.crop)
		}
		pictures = append(pictures, picture.Scale(p, kept, image.Pt(side, side)))
	})
	if more && o.Size != Quick {
		o.notef("using the first %d pictures of %s", most, path)
	}
	return pictures, err
}

// appendPixels adds some pixels of a picture, with levels from -0.5 to 0.5.
func (a *pictureSet) appendPixels(p *task.Points, from *image.NRGBA, chosen []int) {
	for _, pixel := range chosen {
		p.Rows, p.X = p.Rows+1, append(p.X, float32(pixel/side)/a.half-1, float32(pixel%side)/a.half-1)
		p.Y = picture.AppendLevels(p.Y, from, pixel, a.channels)
		for i := len(p.Y) - a.channels; i < len(p.Y); i++ {
			p.Y[i] -= 0.5
		}
	}
}

func (a *pictureSet) split(e *task.Episode, from *image.NRGBA, s sizes, rng *rand.Rand) {
	context, targets := s.draw(rng, pixels)
	order := rng.Perm(pixels)
	e.Reset()
	a.appendPixels(&e.Context, from, order[:context])
	a.appendPixels(&e.Target, from, order[context:][:targets])
}

func (a *pictureSet) source(pictures []*image.NRGBA) source {
	return func(e *task.Episode, rng *rand.Rand) { a.split(e, pictures[rng.IntN(len(pictures))], a.sizes, rng) }
}

// test goes through the pictures in turn, as often as it takes to make so many episodes.
func (a *pictureSet) test(name string, s sizes, episodes int) test {
	next := 0
	return test{name: name, tasks: len(a.tested), episodes: fixed("images "+name, episodes, func(e *task.Episode, rng *rand.Rand) {
		a.split(e, a.tested[next%len(a.tested)], s, rng)
		next++
	})}
}

// drawSheet saves a row for each of a few pictures: the picture, and then for each size of context,
// the pixels shown and the predicted mean.
func (a *pictureSet) drawSheet(m trained, _ []test, path string) error {
	const zoom, cell = 3, 3*side + 4
	contexts, shown := []int{10, 50, 100, 300}, a.tested[:min(len(a.tested), 6)]
	sheet := image.NewNRGBA(image.Rect(0, 0, (1+2*len(contexts))*cell, len(shown)*cell))
	draw.Draw(sheet, sheet.Rect, image.NewUniform(color.NRGBA{60, 70, 110, 255}), image.Point{}, draw.Src)
	rng := stream("images sheet")
	for row, whole := range shown {
		var all task.Points
		order, tiles := rng.Perm(pixels), []*image.NRGBA{whole}
		a.appendPixels(&all, whole, order)
		for _, size := range contexts {
			predictions := m.predict(all.Slice(0, size), all)
			seen, filled := image.NewNRGBA(whole.Rect), image.NewNRGBA(whole.Rect)
			for i, pixel := range order {
				if i < size {
					copy(seen.Pix[4*pixel:][:4], whole.Pix[4*pixel:])
				}
				picture.SetLevels(filled, pixel, a.channels, func(channel int) float64 {
					mean, _ := predictions.At(i, channel).Moments()
					return mean + 0.5
				})
			}
			tiles = append(tiles, seen, filled)
		}
		for column, tile := range tiles {
			place := image.Rect(0, 0, zoom*side, zoom*side).Add(image.Pt(column*cell+2, row*cell+2))
			draw.NearestNeighbor.Scale(sheet, place, tile, tile.Rect, draw.Over, nil)
		}
	}
	return picture.Save(path+".png", sheet)
}
