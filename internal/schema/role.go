package schema

import "github.com/heed-np/heed/internal/diag"

// Roles says what a table's columns are for.
type Roles struct {
	Task, X, Y []string
	// Categorical lists x columns whose numbers are labels.
	Categorical []string
	// Forecast is the x column in which contexts will precede their targets, or "".
	Forecast string
	// Window, if not 0, cuts each task into pieces of so many rows, and implies forecasting.
	Window int
	// OneAxis is for a model that lays a grid along one input, and so needs a column to vary in no
	// more than one: a date that varies gets no seasons, and gaps do not count as variation.
	OneAxis bool
}

// Check reports what is wrong with the roles whatever the data.
func (r Roles) Check() error {
	const leastWindow = 3 // leaves room for a context and targets
	switch {
	case len(r.X) == 0 || len(r.Y) == 0:
		return diag.Usagef("name the columns to predict from and to predict, with %s and %s", setX, setY)
	case r.Window != 0 && r.Window < leastWindow:
		return diag.Usagef("%s must be at least %d", setWindow, leastWindow)
	}
	return nil
}

// A Role is what one column is for.
type Role int

// The roles.
const (
	// TaskID tells one task from another.
	TaskID Role = iota
	// Known is an input that is known for targets too.
	Known
	// Output is measured, and so is known only in the context.
	Output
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
		case Output:
			for i := range s.Y {
				names = append(names, s.Y[i].Name)
			}
		}
	}
	return names
}

// Strip returns the rows as targets: without the columns that would not be known of them.
func (v *Values) Strip() *Values { return &Values{X: v.X} }
