package decide

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/predict"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/table"
)

// MaxGoals is the most y that can be traded off. The work grows exponentially with them.
const MaxGoals = 4

const setGoal, setRequire diag.Setting = "goal", "require"

// A goal is what is sought of one output.
type goal struct {
	output int
	// sign is +1 to raise it, -1 to lower it, and 0 to learn it or to get a label.
	sign float64
	// label is the place of the one that is wanted, or -1.
	label int
}

func findY(s *schema.Schema, name string) (int, error) {
	names := s.Names(schema.Output)
	if output, found := match.NewIndex(names).Find(name); found {
		return output, nil
	}
	return 0, diag.Usagef("the model has no y called %.60q; it has %s", name, strings.Join(names, ", "))
}

// parseGoals reads a goal for the named y, or else the first, or a list of COL=GOAL.
func parseGoals(s *schema.Schema, text, name string) (goals []goal, err error) {
	output := 0
	if name != "" {
		if output, err = findY(s, name); err != nil {
			return nil, err
		}
	}
	if g, err := parseGoal(s, output, text); err == nil || !strings.Contains(text, "=") { // a label may hold any mark
		return []goal{g}, err
	} else if name != "" {
		return nil, diag.Usagef("%s names its columns, so leave %s out", setGoal, diag.Setting("y"))
	}
	parts := strings.Split(text, ",")
	if len(parts) > MaxGoals {
		return nil, diag.Usagef("there are %d goals, and the limit is %d; turn some into %s", len(parts), MaxGoals, setRequire)
	}
	for _, part := range parts {
		name, aim, named := strings.Cut(part, "=")
		if !named {
			return nil, diag.Usagef("write several goals as COL=max,COL=min")
		} else if output, err = findY(s, name); err != nil {
			return nil, err
		}
		switch g, err := parseGoal(s, output, strings.TrimSpace(aim)); {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(goals, func(other goal) bool { return other.output == output }):
			return nil, diag.Usagef("%s has two goals; give it one", s.Y[output].Name)
		case g.sign == 0 && len(parts) > 1:
			return nil, diag.Usagef("only the max and min of numbers can be traded off, not %.60q; ask for a label with %s", part, setRequire)
		default:
			goals = append(goals, g)
		}
	}
	return goals, nil
}

func parseGoal(s *schema.Schema, output int, text string) (goal, error) {
	g, y := goal{output: output, label: -1}, &s.Y[output]
	sign, known := map[string]float64{"max": 1, "min": -1, "learn": 0}[text]
	switch place, found := match.NewIndex(y.Labels).Find(text); {
	case found:
		g.label = place
	case known && (!y.IsLabel() || sign == 0):
		g.sign = sign
	case known && y.Kind == schema.Grades:
		g.label = max(int(sign), 0) * (len(y.Labels) - 1)
	case y.IsLabel():
		return g, diag.Usagef("%s holds labels, so the goal must be learn, or the label that you want: %.300s", y.Name, strings.Join(y.Labels, ", "))
	default:
		return g, diag.Usagef("the goal must be max, min or learn")
	}
	return g, nil
}

// A requirement holds one output within a range, whose ends count. A label is its place.
type requirement struct {
	output    int
	low, high float64
}

var comparison = regexp.MustCompile(`^(.+?)(<=|>=|==|=|<|>|≤|≥)(.+)$`)

// parseRequirements reads texts such as COL<=V, and joins those of one output.
func parseRequirements(s *schema.Schema, texts []string) (all []requirement, err error) {
	for _, text := range texts {
		r, err := parseRequirement(s, text)
		if err != nil {
			return nil, diag.Usagef("%s %.80s: %v", setRequire, text, err)
		}
		if i := slices.IndexFunc(all, func(other requirement) bool { return other.output == r.output }); i >= 0 {
			r.low, r.high, all = max(r.low, all[i].low), min(r.high, all[i].high), slices.Delete(all, i, i+1)
		}
		y := &s.Y[r.output]
		if r.low > r.high || y.Low != nil && y.Low.Declared && r.high < y.Low.Value || y.High != nil && y.High.Declared && r.low > y.High.Value {
			return nil, diag.Usagef("%s %.80s: no value of %s can meet all that is required", setRequire, text, y.Name)
		}
		all = append(all, r)
	}
	return all, nil
}

func parseRequirement(s *schema.Schema, text string) (r requirement, err error) {
	parts := comparison.FindStringSubmatch(text)
	if parts == nil {
		return r, diag.Usagef("write it as COL<=V, COL>=V or COL=LABEL")
	}
	name, sign, limit := parts[1], parts[2], strings.TrimSpace(parts[3])
	if _, isX := match.NewIndex(s.Names(schema.Known)).Find(name); isX {
		return r, diag.Usagef("that is an x; limit it with %s or %s", diag.Setting("range"), diag.Setting("grid"))
	} else if r.output, err = findY(s, name); err != nil {
		return r, err
	}
	y, equal := &s.Y[r.output], strings.Trim(sign, "=") == ""
	value, err := table.Parse(limit, table.Format{Kind: y.Format.Kind, Duration: y.Format.Duration, Decimal: "."})
	place, found := match.NewIndex(y.Labels).Find(limit)
	switch {
	case found && (equal || y.Kind == schema.Grades):
		value = float64(place)
	case y.IsLabel():
		return r, diag.Usagef("%s holds labels; write %[1]s=LABEL, with one of %.300s", y.Name, strings.Join(y.Labels, ", "))
	case err != nil || !(math.Abs(value) <= schema.MaxMagnitude):
		return r, diag.Usagef("%.40q is not a finite number", limit)
	case equal && y.Step == 0:
		return r, diag.Usagef("a number is never hit exactly; require a range, with >= and <=")
	}
	r.low, r.high = value, value
	if strict := 1e-3*y.Step + 1e-12*math.Abs(value); sign == "<" || sign == ">" {
		r.low, r.high = value+strict, value-strict
	}
	if strings.ContainsAny(sign, "<≤") {
		r.low = math.Inf(-1)
	} else if !equal {
		r.high = math.Inf(1)
	}
	return r, nil
}

// feasibility returns the chance that a row's readings meet all the requirements, taking the outputs as independent.
func feasibility(requirements []requirement, a *predict.Answer, i int) float64 {
	chance := 1.0
	for _, r := range requirements {
		d, outside := a.At(i, r.output), 0.0
		if !math.IsInf(r.low, 0) {
			outside += d.Under(r.low)
		}
		if !math.IsInf(r.high, 0) {
			outside += d.Survival(r.high)
		}
		chance *= max(1-outside, 0)
	}
	return chance
}

// breaks reports whether a row of readings fails a requirement.
func breaks(requirements []requirement, v *schema.Values, row int32) bool {
	return slices.ContainsFunc(requirements, func(r requirement) bool { return v.Y[r.output][row] < r.low || v.Y[r.output][row] > r.high })
}
