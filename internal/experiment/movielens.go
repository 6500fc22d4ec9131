package experiment

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/heed-np/heed/internal/fit"
	"github.com/heed-np/heed/internal/match"
	"github.com/heed-np/heed/internal/schema"
	"github.com/heed-np/heed/internal/task"
	"github.com/heed-np/heed/table"
)

var movieLens = Experiment{
	Name:        "movielens",
	Description: "Ratings of films by new users, and by known users on the u1 split of MovieLens-100k",
	Trainings:   []string{"new-users", "u1"},
	Data:        "the folder ml-100k as GroupLens publishes it, with u.user, u.item, u1.base and u1.test",
	files:       map[string]string{"train.csv": ownRatings, "test.csv": ownRatings},
	plan:        planMovieLens,
}

var genres = []string{
	"unknown", "action", "adventure", "animation", "children", "comedy", "crime", "documentary", "drama", "fantasy",
	"noir", "horror", "musical", "mystery", "romance", "scifi", "thriller", "war", "western",
}

var ratingRoles = schema.Roles{
	Task: []string{"user"}, X: slices.Concat([]string{"film", "timestamp", "age", "sex", "occupation"}, genres),
	Y: []string{"rating"}, Categorical: []string{"film"}, Continuous: true,
}

func planMovieLens(o *Options) ([]training, error) {
	base, err := joinRatings(o, "u1.base", "train.csv")
	if err != nil {
		return nil, err
	}
	var trainings []training
	for _, plan := range []struct {
		name string
		make func(*Options, *table.Table) (training, error)
	}{{"new-users", newUsers}, {"u1", knownUsers}} {
		t, err := plan.make(o, base)
		if err != nil {
			return nil, err
		}
		t.name, t.models = plan.name, []string{"hybrid", "npsa", "npsa-released", "cnp", "np", "anp"}
		t.repeated, t.decisive = []string{"npsa", "npsa-released", "anp"}, []string{"npsa-released", "anp"}
		t.paper = bySize(o, budget{steps: 30, batch: 4}, budget{steps: 1000, batch: 8}, budget{steps: fullSteps, batch: 16})
		t.own = budget{steps: bySize(o, 10, 600, 10_000), alone: true}
		trainings = append(trainings, t)
	}
	return trainings, nil
}

// newUsers holds every fifth user out of training, and shows a model a few of each one's ratings.
func newUsers(o *Options, base *table.Table) (training, error) {
	users := rowsByUser(base)
	var known, fresh []int
	for i, name := range slices.Sorted(maps.Keys(users)) {
		for _, row := range users[name] {
			// Validation takes another fifth, and leaves the test's users out altogether.
			if tested, validated := i%5 == 0, o.Validate && i%5 == 1; !tested && !validated {
				known = append(known, int(row))
			} else if validated || !o.Validate {
				fresh = append(fresh, int(row))
			}
		}
	}
	t, s, _, err := learnRatings(base.Select(known))
	if err != nil {
		return t, err
	}
	newcomers, err := s.Tasks(base.Select(fresh))
	if err != nil {
		return t, err
	}
	t.tests = func() (tests []test) {
		for _, m := range []int{3, 10} {
			name := testName(o, fmt.Sprintf("context-%d", m))
			rng := stream("movielens " + name)
			tests = append(tests, test{name: name, episodes: repeat(len(newcomers.Tasks), func(i int) (e task.Episode) {
				rest(m, m).split(&e, newcomers.Tasks[i], rng)
				return e
			})})
		}
		return tests
	}
	return t, nil
}

// knownUsers predicts each user's ratings in u1.test from all of theirs in u1.base. Under Validate a
// tenth of u1.base stands in for u1.test.
func knownUsers(o *Options, base *table.Table) (t training, err error) {
	var asked *table.Table
	if o.Validate {
		order, cut := stream("movielens validation").Perm(base.Len()), base.Len()/10
		asked, base = base.Select(order[:cut]), base.Select(order[cut:])
	} else if asked, err = joinRatings(o, "u1.test", "test.csv"); err != nil {
		return t, err
	}
	t, s, seen, err := learnRatings(base)
	if err != nil {
		return t, err
	}
	targets, err := s.Read(asked)
	if err != nil {
		return t, err
	}
	contextRows, targetRows := rowsByUser(base), rowsByUser(asked)
	users := slices.Sorted(maps.Keys(targetRows))
	t.tests = func() []test {
		return []test{{name: testName(o, "test"), episodes: repeat(min(len(users), bySize(o, 40, len(users), len(users))), func(i int) (e task.Episode) {
			s.Append(&e.Context, seen, contextRows[users[i]], &schema.History{}, s.Likelihoods())
			s.Append(&e.Target, targets, targetRows[users[i]], &schema.History{}, s.Likelihoods())
			return e
		})}}
	}
	return t, nil
}

// learnRatings reads ratings as numbers, as the paper does, and as steps, as heed train does.
func learnRatings(ratings *table.Table) (training, *schema.Schema, *schema.Values, error) {
	roles := ratingRoles
	roles.Continuous = false
	s, d, err := schema.Learn(ratings, ratingRoles)
	stepped, rounded, steppedErr := schema.Learn(ratings, roles)
	if err := cmp.Or(err, steppedErr); err != nil {
		return training{}, nil, nil, err
	}
	data := fit.Table{Schema: s, Data: d}
	return training{origin: digest(ratings.Len(), s), data: func() fit.Data { return data }, stepped: &fit.Table{Schema: stepped, Data: rounded}}, s, d.Values, nil
}

func rowsByUser(ratings *table.Table) map[string][]int32 {
	users, rows := ratings.Columns()[0], map[string][]int32{}
	for row := range users.Len() {
		rows[users.Label(row)] = append(rows[users.Label(row)], int32(row))
	}
	return rows
}

// joinRatings returns a file of ratings with the facts about each one's user and film, and saves that
// table among the results.
func joinRatings(o *Options, file, savedAs string) (*table.Table, error) {
	joined, err := readPublished(o, file, "tab", "user", "film", "rating", "timestamp")
	if err != nil {
		return nil, err
	}
	if joined, err = join(o, joined, 0, "u.user", "user", "age", "sex", "occupation", ""); err != nil {
		return nil, err
	}
	if joined, err = join(o, joined, 1, "u.item", append([]string{"film", "", "", "", ""}, genres...)...); err != nil {
		return nil, err
	}
	return joined, joined.Write(filepath.Join(o.Dir, savedAs))
}

// readPublished reads a file that has no header, and names its columns. Those named "" are dropped.
func readPublished(o *Options, file, delimiter string, names ...string) (*table.Table, error) {
	t, err := table.Read(filepath.Join(o.Data, file), table.Options{Header: "no", Delimiter: delimiter})
	if err != nil {
		return nil, err
	}
	if len(t.Columns()) != len(names) {
		return nil, t.Errorf(-1, "it has %d columns and not %d; use the file as it was published", len(t.Columns()), len(names))
	}
	var kept []*table.Column
	for i, c := range t.Columns() {
		if names[i] != "" {
			kept = append(kept, c.Named(names[i]))
		}
	}
	return table.New(kept...)
}

// join adds to each row of t the facts that a file holds about the id in its column at key. The file's
// first column holds the ids.
func join(o *Options, t *table.Table, key int, file string, names ...string) (*table.Table, error) {
	facts, err := readPublished(o, file, "|", names...)
	if err != nil {
		return nil, err
	}
	keys, index := t.Columns()[key], match.NewIndex(repeat(facts.Len(), facts.Columns()[0].Label))
	rows := make([]int, t.Len())
	for row := range rows {
		var found bool
		if rows[row], found = index.Find(keys.Label(row)); !found {
			return nil, keys.Errorf(row, "no %s has the id %q; use the files as they were published", keys.Name(), keys.Label(row))
		}
	}
	return t.With(facts.Select(rows).Columns()[1:]...)
}
