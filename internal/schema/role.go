package schema

import (
	"maps"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
)

// Roles says what a table's columns are for.
type Roles struct {
	Task, X, Y []string
	// Categorical lists columns whose numbers are labels.
	Categorical []string
	// Past lists the inputs that are known only in the context, and Events the amounts that are given at a
	// time. Nil events are told from the data.
	Past, Events []string
	// Outputs holds, by y column, what has been said of it.
	Outputs map[string]Declared
	// Continuous keeps steps and limits from being inferred.
	Continuous bool
	// Forecast is the x column in which contexts will precede their targets, or "".
	Forecast string
	// Window, if not 0, cuts each task into pieces of so many rows, and implies forecasting.
	Window int
	// Horizon, if not 0, is how many steps to forecast past the end of each series.
	Horizon int
	// OneAxis is for a model that lays a grid along one input, and so needs a column to vary in no
	// more than one: a date that varies gets no seasons, and gaps do not count as variation.
	OneAxis bool
}

// Declared is what the user has said of a y. The zero value leaves all to the data.
type Declared struct {
	Kind Kind
	// Levels lists the labels of grades, in order; with the kind Class they have none.
	Levels    []string
	Low, High *float64
	// Flag names the column that marks censored readings.
	Flag string
}

// The settings that messages name.
const (
	setTask, setX, setY         diag.Setting = "task", "x", "y"
	setCategorical, setForecast diag.Setting = "categorical", "forecast"
	setWindow, setGrid          diag.Setting = "window", "grid"
	setHorizon                  diag.Setting = "horizon"
	setPast, setEvents          diag.Setting = "past", "events"
	setKind, setLevels          diag.Setting = "kind", "levels"
	setBounds, setCensored      diag.Setting = "bounds", "censored"
)

// Check reports what is wrong with the roles whatever the data.
func (r Roles) Check() error {
	const leastWindow = 3 // leaves room for a context and targets
	switch {
	case len(r.X) == 0 || len(r.Y) == 0:
		return diag.Usagef("name the columns to predict from and to predict, with %s and %s", setX, setY)
	case r.Window != 0 && r.Window < leastWindow:
		return diag.Usagef("%s must be at least %d", setWindow, leastWindow)
	case r.Horizon < 0 || r.Horizon > MaxHorizon:
		return diag.Usagef("%s must be from 1 to %d", setHorizon, MaxHorizon)
	case r.Horizon > 0 && r.Window > 0:
		return diag.Usagef("%s draws its own windows, so leave out %s", setHorizon, setWindow)
	case r.OneAxis && len(r.Past)+len(r.Events)+r.Horizon > 0:
		return errOneAxis
	}
	for _, name := range slices.Sorted(maps.Keys(r.Outputs)) {
		o, folded := r.Outputs[name], map[string]bool{}
		for _, level := range o.Levels {
			folded[match.Tidy(level)] = true
		}
		switch _, found := match.NewIndex(r.Y).Find(name); {
		case !found:
			return diag.Usagef("%s, %s, %s and %s apply to y columns, and %.60q is not in %s", setKind, setLevels, setBounds, setCensored, name, setY)
		case !slices.Contains([]Kind{"", Number, Steps, Class}, o.Kind):
			return diag.Usagef("%s is number, steps or class, not %.60q", setKind, o.Kind)
		case o.Levels != nil && (len(o.Levels) < 2 || len(folded) < len(o.Levels) || folded[""]):
			return diag.Usagef("%s takes two or more different labels of %s, from lowest to highest", setLevels, name)
		case o.Levels != nil && (o.Kind == Number || o.Kind == Steps):
			return diag.Usagef("%s makes %s grades, so its %s cannot be %s", setLevels, name, setKind, o.Kind)
		case o.Low != nil && o.High != nil && !(*o.Low < *o.High):
			return diag.Usagef("the %s of %s must rise", setBounds, name)
		}
	}
	return nil
}

var errOneAxis = diag.Usagef("this model lets only one input vary within a task, so it takes no past inputs, events or horizon")

// Pinned returns the roles with what a schema has told from the data, so that a part of its table is read alike.
func (r Roles) Pinned(s *Schema) Roles {
	if r.Events, r.Outputs = append([]string{}, s.Names(Given)...), maps.Clone(r.Outputs); r.Outputs == nil {
		r.Outputs = map[string]Declared{}
	}
	for i, y := range s.Y {
		if y.Kind == Class {
			maps.DeleteFunc(r.Outputs, func(name string, _ Declared) bool { return match.Fold(name) == match.Fold(r.Y[i]) })
			r.Outputs[r.Y[i]] = Declared{Kind: Class, Levels: y.Labels}
		}
	}
	if s.Forecast {
		r.Forecast = s.X[s.Order].Name
	}
	return r
}

// Columns returns the names of all the columns that training reads.
func (r Roles) Columns() []string {
	names := slices.Concat(r.Task, r.X, r.Y, r.Categorical, r.Past, r.Events, []string{r.Forecast})
	for _, o := range r.Outputs {
		names = append(names, o.Flag)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// A Role is what one column is for.
type Role int

// The roles.
const (
	// TaskID tells one task from another.
	TaskID Role = iota
	// Known is an input that is known for targets too.
	Known
	// Measured is a past input, which is known only in the context.
	Measured
	// Given is an event. The context holds them all, planned ones too.
	Given
	// Output is measured, and so is known only in the context.
	Output
	// Flag marks an output's censored readings.
	Flag
)

// Names returns the names of the columns that have the roles.
func (s *Schema) Names(roles ...Role) (names []string) {
	for _, role := range roles {
		switch role {
		case TaskID:
			names = append(names, s.Task...)
		case Known:
			for i := range s.X {
				names = append(names, s.X[i].Name)
			}
		case Measured:
			for i := range s.Past {
				names = append(names, s.Past[i].Name)
			}
		case Given:
			for i := range s.Events {
				names = append(names, s.Events[i].Name)
			}
		case Output:
			for i := range s.Y {
				names = append(names, s.Y[i].Name)
			}
		case Flag:
			for i := range s.Y {
				if s.Y[i].Flag != "" {
					names = append(names, s.Y[i].Flag)
				}
			}
		}
	}
	return names
}

// Strip returns the rows as targets: without the columns that would not be known of them.
func (v *Values) Strip() *Values { return &Values{X: v.X} }
