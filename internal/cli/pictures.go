package cli

import (
	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/picture"
	"github.com/heed-np/heed/table"
)

// pictureFlags let train learn from pictures in place of a table.
type pictureFlags struct {
	path string
	side int
}

func (p *pictureFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.path, "images", "", "in place of DATA, learn from the pictures at `PATH`: a folder, zip or tar of PNG or JPEG files, or an idx file")
	cmd.Flags().IntVar(&p.side, "image-size", 0, "scale pictures down to `N` by N pixels (default 32)")
	for _, name := range []string{"task", "x", "y", "forecast", "categorical", "window"} {
		cmd.MarkFlagsMutuallyExclusive("images", name)
	}
}

// arguments wants DATA unless there is --images.
func (p *pictureFlags) arguments(cmd *cobra.Command, args []string) error {
	switch {
	case p.path == "" && cmd.Flags().Changed("image-size"):
		return usagef("--image-size applies to --images")
	case p.path == "":
		return arguments(1, 1)(cmd, args)
	case len(args) > 0:
		return usagef("give DATA or --images, not both")
	}
	return nil
}

// readTableOrPictures reads what train learns from. Pictures bring their own columns into cfg.
func (a *app) readTableOrPictures(path string, p *pictureFlags, cfg *heed.Config) (*table.Table, error) {
	if p.path == "" {
		return a.readTraining(path, *cfg)
	}
	pictures, err := heed.ReadPictures(path, p.side)
	if err != nil {
		return nil, err
	}
	a.warn(pictures.Warnings)
	*cfg = pictures.Config(*cfg)
	return pictures.Table, nil
}

func (a *app) completeCommand() *cobra.Command {
	var (
		o         heed.CompleteOptions
		mask, out string
	)
	cmd := &cobra.Command{
		Use:   "complete MODEL IMAGE [--mask IMAGE | --keep N] -o FILE",
		Short: "Fill in a picture",
		Long: `Complete fills in the transparent pixels of a picture, and those that are white in the mask. The
model comes from heed train --images. The result has the picture's size.`,
		Example: `  heed train --images faces/ -o faces.heed
  heed complete faces.heed torn.png --mask tear.png -o mended.png
  heed complete faces.heed whole.jpg --keep 100 -o guess.png`,
		Args: arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("keep") && o.Keep < 1 {
				return usagef("--keep must be at least 1")
			}
			if picture.CheckName(out) != nil {
				return usagef("name a .png or .jpg file for the result with -o FILE")
			}
			o.Seed = a.seed
			return a.complete(args[0], args[1], mask, out, o)
		},
	}
	cmd.Flags().StringVar(&mask, "mask", "", "fill in the pixels that are white in this `IMAGE`")
	cmd.Flags().IntVar(&o.Keep, "keep", 0, "show the model only `N` random pixels, and predict the rest")
	cmd.Flags().StringVarP(&out, "output", "o", "", "write the picture to `FILE`, a .png or .jpg")
	cmd.MarkFlagsMutuallyExclusive("mask", "keep")
	return cmd
}

func (a *app) complete(modelPath, path, maskPath, out string, o heed.CompleteOptions) error {
	if err := atomicfile.Check(out, modelPath, path, maskPath); err != nil {
		return err
	}
	m, err := a.loadModel(modelPath)
	if err != nil {
		return err
	}
	if err := a.claim(path, maskPath); err != nil {
		return err
	}
	given, err := picture.Load(path)
	if err != nil {
		return err
	}
	if maskPath != "" {
		if o.Mask, err = picture.Load(maskPath); err != nil {
			return err
		}
	}
	whole, err := m.Complete(given, o)
	if err != nil {
		return err
	}
	return picture.Save(out, whole)
}
