package schema

import (
	"regexp"
	"slices"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

// Lone reports whether the roles make a whole table one task.
func (r Roles) Lone() bool { return len(r.Task) == 0 && r.Window == 0 && r.Horizon == 0 }

// leastLoneRows leaves some to predict another from.
const leastLoneRows = 3

// checkTasks refuses a table with too little to hold any out.
func checkTasks(source *table.Table, roles *Roles, d *Data) error {
	switch {
	case !roles.Lone() && len(d.Tasks) < MinTasks:
		return tooFewTasks(source, roles, d)
	case roles.Lone() && d.Len() < leastLoneRows:
		return source.Errorf(-1, "there are too few rows with a y to learn from; measure at least %d, well apart", leastLoneRows)
	}
	return nil
}

var idName = regexp.MustCompile(`(?i)(^|[^a-z])(id|task|unit|subject|patient)([^a-z]|$)`)

// refuseTaskID refuses to make one task of a table with an unused column that seems to tell several apart,
// unless the roles say that there is none. Such a column parts the rows into groups of several, and either
// is named as ids are, or has each group's rows together or repeating the x of the others.
func refuseTaskID(t *table.Table, roles *Roles) error {
	if !roles.Lone() || roles.Task != nil {
		return nil
	}
	var used []*table.Column
	for _, name := range roles.Columns() {
		c, _ := t.Column(name) // all have been found
		used = append(used, c)
	}
	points, err := Group(t, roles.X)
	if err != nil {
		return err
	}
	for _, c := range t.Columns() {
		if slices.Contains(used, c) {
			continue
		}
		ids, codes := c.Labels()
		if len(ids) < 2 || 2*len(ids) > len(codes) || slices.Contains(ids, "") {
			continue
		}
		crossed, err := Group(t, append([]string{c.Name()}, roles.X...))
		if err != nil {
			return err
		}
		if together := len(slices.Compact(slices.Clone(codes))) == len(ids); together || idName.MatchString(c.Name()) ||
			len(crossed.Keys) == len(codes) && 3*len(points.Keys) <= 2*len(codes) {
			return c.Errorf(-1, "it looks like the id of %s; name it with %s, or give an empty %[2]s ('') if all rows are one task", diag.Plural(len(ids), "task"), setTask)
		}
	}
	return nil
}
