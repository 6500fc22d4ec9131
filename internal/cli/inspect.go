package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/atomicfile"
	"github.com/heed-np/heed/internal/diag"
)

func (a *app) inspectCommand() *cobra.Command {
	var r reportFlags
	cmd := &cobra.Command{
		Use:     "inspect MODEL",
		Short:   "Show a model's columns, settings, size and held-out scores",
		Example: "  heed inspect wear.heed",
		Args:    arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := atomicfile.Check(r.out, args[0]); err != nil {
				return err
			}
			m, err := a.loadModel(args[0])
			if err != nil {
				return err
			}
			d := m.Describe()
			return a.report(r, d, []*heed.Evaluation{d.Scores}, func(w io.Writer) { printDescription(w, d) })
		},
	}
	r.add(cmd)
	return cmd
}

func printDescription(w io.Writer, d heed.Description) {
	t := d.Training
	printf(w, "%s, trained on %d rows in %s with seed %d (file format %d).\n\n", d.Model, t.Rows, diag.Plural(t.Tasks, "task"), t.Seed, d.FormatVersion)
	printColumns(w, d.Columns)

	if len(d.Members) == 0 { // the model of one task has no networks
		fmt.Fprint(w, "On rows held out of training:\n\n")
		printEvaluation(w, d.Scores)
		return
	}

	var rows [][]string
	var networks []heed.Network
	for _, m := range d.Members {
		rows = append(rows, []string{m.Network.Name, strconv.Itoa(m.Weights), fmt.Sprintf("%.2f", m.Share)})
		if !slices.Contains(networks, m.Network) {
			networks = append(networks, m.Network)
		}
	}
	printTable(w, []string{"network", "weights", "share"}, rows)
	printSettings(w, "training", t)
	for _, n := range networks {
		printSettings(w, n.Name, n)
	}
	fmt.Fprint(w, "On tasks held out of training:\n\n")
	printEvaluation(w, d.Scores)
}

// printSettings shows settings under the keys that --config takes.
func printSettings(w io.Writer, title string, settings any) {
	text, _ := toml.Marshal(settings) // plain structs always marshal
	printf(w, "Settings of %s:\n", title)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" {
			printf(w, "  %s\n", line)
		}
	}
	fmt.Fprintln(w)
}
