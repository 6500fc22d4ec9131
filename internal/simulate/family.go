// Package simulate draws tasks whose truth is known: those of the paper and of the public GP
// benchmark, and realistic tables for demonstrations and tests. Randomness is always an argument.
package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats/scalar"
)

// Families lists the built-in task families.
var Families = []Family{
	wearFamily,
	tuningFamily,
	sitesFamily,
	dosingFamily,
	sinesFamily,
	correlatedFamily,
	benchmarkFamily("gp-rbf", "RBF", BenchmarkRBF),
	benchmarkFamily("gp-matern", "Matern 5/2", BenchmarkMatern),
	benchmarkFamily("gp-periodic", "periodic", BenchmarkPeriodic),
	paperFamily("paper-rbf", "RBF", PaperRBF, false),
	paperFamily("paper-rbf-noisy", "RBF, plus periodic noise", PaperRBF, true),
	paperFamily("paper-matern", "Matern 3/2", PaperMatern, false),
	paperFamily("paper-periodic", "periodic", PaperPeriodic, false),
	predatorPreyFamily("predator-prey", "", false),
	predatorPreyFamily("predator-prey-noisy", ", plus periodic noise", true),
}

// Names returns the names of the families, in order.
func Names() []string {
	names := make([]string, len(Families))
	for i, f := range Families {
		names[i] = f.Name
	}
	return names
}

// Find returns the family of the given name.
func Find(name string) (Family, error) {
	names := Names()
	i := slices.Index(names, strings.ToLower(name))
	if i < 0 {
		return Family{}, fmt.Errorf("unknown task family %q: use one of %s", name, strings.Join(names, ", "))
	}
	return Families[i], nil
}

// Family is a source of related tasks, laid out as a long table.
type Family struct {
	Name, Description string
	Columns           []Column // the first one numbers the task
	Tasks             int      // how many to draw by default

	// draw returns one task's values for each column after the first.
	draw func(rng *rand.Rand) [][]float64
}

// Draw returns the rows of a new task, as one slice for each of the columns. The first repeats id.
func (f Family) Draw(rng *rand.Rand, id int) [][]float64 {
	drawn := f.draw(rng)
	columns := append([][]float64{repeat(float64(id), len(drawn[0]))}, drawn...)
	for c, values := range columns {
		for i, v := range values {
			values[i] = scalar.Round(v, f.Columns[c].Decimals)
		}
	}
	return columns
}

// Task returns the name of the column that tells the tasks apart, as a list like those of X and Y.
func (f Family) Task() []string { return f.Named(Task) }

// X returns the names of the inputs.
func (f Family) X() []string { return f.Named(Input, Order) }

// Y returns the names of the outputs.
func (f Family) Y() []string { return f.Named(Output) }

// Forecast returns the name of the input along which the family is meant to be forecast, or "".
func (f Family) Forecast() string { return strings.Join(f.Named(Order), "") }

// Named returns the names of the columns that have any of some roles.
func (f Family) Named(roles ...Role) []string {
	var names []string
	for _, c := range f.Columns {
		if slices.Contains(roles, c.Role) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Role says what a column is for.
type Role int

// The roles.
const (
	Task Role = iota
	Input
	Order // the input to forecast along
	Past  // an input that is measured along with the outputs
	Event // an amount given at a time
	Output
)

// Kind says how to read a column's values. In all kinds NaN is a missing value.
type Kind int

// The kinds.
const (
	Number Kind = iota
	Label       // an index into Labels or, without them, a whole number that is its own label
	Date        // Unix seconds, at midnight UTC
)

// Column describes one column of a family's table.
type Column struct {
	Name     string
	Role     Role
	Kind     Kind
	Labels   []string
	Decimals int     // to which values are rounded, as an instrument would
	Floor    float64 // if not 0, a limit of detection: a value under it is written as censored
}

// Text returns a value as it is written in a table.
func (c Column) Text(value float64) string {
	switch {
	case math.IsNaN(value):
		return ""
	case c.Kind == Date:
		return time.Unix(int64(value), 0).UTC().Format(time.DateOnly)
	case c.Labels != nil:
		return c.Labels[int(value)]
	case c.Floor != 0 && value < c.Floor:
		return "<" + c.Text(c.Floor)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func taskColumn(name string) Column { return Column{Name: name, Role: Task, Kind: Label} }

func number(name string, role Role, decimals int) Column {
	return Column{Name: name, Role: role, Decimals: decimals}
}

func label(name string, labels ...string) Column {
	return Column{Name: name, Role: Input, Kind: Label, Labels: labels}
}

// Curves draws the points of a new function y(x).
type Curves func(*rand.Rand) (x, y []float64)

func curveFamily(name, description string, tasks int, draw Curves) Family {
	return Family{
		Name:        name,
		Description: description,
		Columns:     []Column{taskColumn("task"), number("x", Input, 6), number("y", Output, 6)},
		Tasks:       tasks,
		draw: func(rng *rand.Rand) [][]float64 {
			x, y := draw(rng)
			return [][]float64{x, y}
		},
	}
}
