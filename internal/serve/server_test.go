package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func csv(text string) *table.Table { return must(table.ReadFrom(strings.NewReader(text), "test.csv")) }

// growth has tasks that differ in level, and a label that looks like markup.
var growth = sync.OnceValue(func() *heed.Model {
	rng, text := rand.New(rand.NewPCG(1, 2)), "plant,day,soil,height\n"
	for plant := range 30 {
		level := 10 * rng.Float64()
		for day := range 12 {
			text += fmt.Sprintf("%d,2024-03-%02d,%s,%.2f\n", plant, day+1, []string{"7", "<img src=x>"}[plant%2], level+float64(day)/4+rng.NormFloat64()/5)
		}
	}
	return must(heed.Train(context.Background(), csv(text), heed.Config{
		Task: []string{"plant"}, X: []string{"day", "soil"}, Y: []string{"height"}, Categorical: []string{"soil"},
		Forecast: "day", Steps: 40, Ensemble: 1,
	}))
})

const (
	seenRows = `"context": [{"day": "2024-03-01", "soil": 7, "height": 3.5}, {"day": "2024-03-02", "soil": 7, "height": null}]`
	atRows   = `"at": [{"day": "2024-03-05", "soil": 7}, {"day": "2024-03-09", "soil": null}]`
	valid    = "{" + seenRows + "," + atRows + "}"
)

// ask hands a request to the server, with headers given as names and values in turn.
func ask(s *Server, method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, "http://localhost:8080"+path, strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	s.ServeHTTP(w, r)
	return w
}

func wantProblem(t *testing.T, w *httptest.ResponseRecorder, status int, detail string) (p problem) {
	t.Helper()
	err := json.Unmarshal(w.Body.Bytes(), &p)
	if err != nil || w.Code != status || p.Status != status || !strings.Contains(p.Detail, detail) || w.Header().Get("Content-Type") != "application/problem+json" {
		t.Errorf("got %d %.300s, want a problem %d with %q", w.Code, w.Body, status, detail)
	}
	return p
}

func TestAnswersAreThoseOfTheLibrary(t *testing.T) {
	m, ctx := growth(), t.Context()
	s, limit := must(New(m, Options{Seed: 3})), map[string]float64{"": 5}
	seen, at := csv("day,height,soil\n2024-03-01,3.5,7\n2024-03-02,,7\n"), csv("day,soil\n2024-03-05,7\n2024-03-09,\n")
	spell := func(rows *table.Table, warnings []heed.Warning, err error) string {
		return fmt.Sprintf(`{"rows":%s,"warnings":%s}`+"\n", must(must(rows, err).MarshalJSON()), must(json.Marshal(warnings)))
	}
	for _, c := range [][3]string{
		{"predict", `"quantiles": [0.1], "above": 5`, spell(m.Predict(ctx, seen, at, heed.PredictOptions{Quantiles: []float64{0.1}, Above: limit}))},
		{"sample", `"n": 2, "above": null`, spell(m.Sample(ctx, seen, at, heed.SampleOptions{N: 2, Seed: 3}))},
		{"sample", `"below": {"height": 5}, "seed": 0`, spell(m.Sample(ctx, seen, at, heed.SampleOptions{Below: limit}))},
		{"suggest", `"goal": "learn", "n": 2`, spell(m.Suggest(ctx, seen, at, heed.SuggestOptions{Goal: heed.Learn, N: 2, Seed: 3}))},
	} {
		if got := ask(s, "POST", "/v1/"+c[0], "{"+seenRows+","+atRows+","+c[1]+"}").Body.String(); got != c[2] {
			t.Errorf("%s with %s gave\n%swant\n%s", c[0], c[1], got, c[2])
		}
	}
	for _, body := range []string{`{"at": []}`, `{"context": [], "at": []}`} {
		if got := ask(s, "POST", "/v1/predict", body).Body.String(); got != `{"rows":[],"warnings":[]}`+"\n" {
			t.Errorf("%s gave %s", body, got)
		}
	}
	if got := ask(s, "POST", "/v1/predict", "{"+seenRows+`,"grid": ["day=2024-03-03:2024-03-05:1"]}`).Body.String(); strings.Count(got, "height_mean") != 3 {
		t.Errorf("a grid of three days gave %s", got)
	}
}

func TestBadRequestsGetProblems(t *testing.T) {
	s, long := must(New(growth(), Options{})), strings.Repeat("a", 1<<20)
	with := func(more string) string { return "{" + atRows + "," + more + "}" }
	wide := ""
	for i := range 100 {
		wide += fmt.Sprintf(`"x%d":1,`, i)
	}
	for _, c := range []struct {
		path, body string
		status     int
		detail     string
	}{
		{"predict", "", 400, "empty"},
		{"predict", "{", 400, "not a valid request"},
		{"predict", "[]", 400, "the body holds array where an object belongs"},
		{"predict", "null", 400, `"at"`},
		{"predict", valid + "{}", 400, "goes on"},
		{"predict", "\"\xff\"", 400, "UTF-8"},
		{"predict", with(`"quantile": [0.5]`), 400, `unknown field "quantile"`},
		{"predict", with(`"quantiles": [90]`), 400, "write 0.9"},
		{"predict", with(`"above": "high"`), 400, "take a number"},
		{"predict", with(`"logpdf": true`), 400, "height"},
		{"predict", `{"at": [1]}`, 400, "at, row 1: each row must be a JSON object"},
		{"predict", `{"at": {"soil": 7}}`, 400, "at holds object where an array belongs"},
		{"predict", `{"at": [{"soil": 7}]}`, 400, `no "day"`},
		{"predict", `{"at": [{"soil": [], "day": null}]}`, 400, "number, text or null"},
		{"predict", `{"at": [{"soil": 7, "day": "01/03/2024"}]}`, 400, `"01/03/2024"; write dates like 2019-01-31`},
		{"predict", with(`"context": [{"soil": 7, "day": null, "height": "1.5"}, {"soil": 7, "day": null, "height": "2,5"}]`), 400, "correct it; send numbers as JSON numbers"},
		{"predict", with(`"above": {"width": 1}`), 400, `"above" takes`},
		{"predict", with(`"context": [{"soil": 7, "day": null, "hieght": 1}]`), 400, "hieght"},
		{"predict", with(`"context": [null]`), 400, "context, row 1: each row must be a JSON object"},
		{"predict", with(`"context": [{"soil": 7, "day": null, "height": 1e999}]`), 400, "height"},
		{"predict", with(`"context": [{"plant": 1, "soil": 7, "day": null, "height": 1}]`), 400, "task column"},
		{"predict", strings.Repeat(long, 5), 413, "the body is over"},
		{"predict", `{"at": [` + strings.Repeat(`{"soil":7,"day":null},`, maxRows) + `{}]}`, 413, "too large"},
		{"predict", `{"at": [{` + wide + `"soil":7,"day":null}` + strings.Repeat(`,{"soil":7,"day":null}`, maxCells/100) + `]}`, 413, "too large"},
		{"predict", `{"grid": ["soil=7", "day=2024-01-01:2025-01-01:1s"]}`, 413, "too large"},
		{"predict", `{"grid": ["soil=` + long + `", "day=2024-01-01:2025-01-01:1"]}`, 413, "too large"},
		{"sample", with(`"n": 0`), 400, "at least 1"},
		{"sample", with(`"n": 1.5`), 400, "whole number"},
		{"sample", with(`"n": 9000000000000000000`), 413, "the answer would be"},
		{"sample", `{"at": [{"soil": 7, "day": null, "note": "` + long + `"}], "n": 100}`, 413, "the answer would be"},
		{"suggest", valid, 400, "max, min or learn"},
		{"nothing", valid, 404, "openapi"},
		{"model", valid, 405, "GET"},
	} {
		wantProblem(t, ask(s, "POST", "/v1/"+c.path, c.body), c.status, c.detail)
	}
	p := wantProblem(t, ask(s, "POST", "/v1/predict", strings.Replace(valid, "2024-03-09", "soon", 1)), 400, "soon")
	if p.Table != "at" || p.Row != 2 || p.Column != "day" {
		t.Errorf("the fault is placed at %+v", p)
	}
}

func TestSettingsAreWordedAsFields(t *testing.T) {
	err := diag.Usagef("%s is wrong%v", diag.Setting("above"), diag.Hintf("; pass %s", diag.Setting("threads")))
	if got := callersFault(err).Detail; got != `"above" is wrong` {
		t.Errorf("got %s", got)
	}
}

func TestAnAbsentYIsMissing(t *testing.T) {
	s := must(New(growth(), Options{}))
	answer := func(y string) string {
		return ask(s, "POST", "/v1/predict", `{"context": [{"day": "2024-03-01", "soil": 7`+y+`}],`+atRows+"}").Body.String()
	}
	if got, want := answer(""), answer(`, "height": null`); got != want || !strings.Contains(got, "rows_skipped") {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzNoRequestIsTheServersFault(f *testing.F) {
	s := must(New(growth(), Options{}))
	f.Add(valid)
	f.Add(`{"grid": ["soil=7", "day=2024-01-01:2024-01-03:1"], "above": 3, "n": 4}`)
	f.Add(`{"at": [{"soil": true, "day": null}], "context": [{"soil": 1, "day": "9999-01-01", "height": -1e99}], "goal": "min", "n": 2}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range []string{"/v1/predict", "/v1/sample", "/v1/suggest"} {
			if w := ask(s, "POST", path, body); w.Code >= 500 || !json.Valid(w.Body.Bytes()) {
				t.Errorf("%s gave %d %s", path, w.Code, w.Body)
			}
		}
	})
}

func TestWhoMayAsk(t *testing.T) {
	local := must(New(growth(), Options{Hosts: []string{"proxy.test"}}))
	for host, status := range map[string]int{"127.0.0.1:80": 200, "[::1]:80": 200, "LocalHost": 200, "proxy.test:1": 200, "localhost.test": 403, "": 403} {
		if w := ask(local, "GET", "/v1/model", "", "Host", host); w.Code != status {
			t.Errorf("the host %q got %d", host, w.Code)
		}
	}
	wantProblem(t, ask(local, "POST", "/v1/predict", valid, "Origin", "http://other.test"), 403, "other sites")

	guarded := must(New(growth(), Options{Token: "sesame", AnyHost: true}))
	for path, route := range guarded.routes {
		open := !strings.HasPrefix(path, "/v1/") && path != "/metrics"
		for token, let := range map[string]bool{"": open, "Bearer sesam": open, "Basic sesame": open, "bearer sesame": true} {
			if w := ask(guarded, route.method, path, valid, "Host", "any.test", "Authorization", token); (w.Code != 401) != let || w.Code == 403 {
				t.Errorf("%s with %q got %d", path, token, w.Code)
			}
		}
	}
}

func TestOverloadIsRefusedAndPasses(t *testing.T) {
	s := must(New(growth(), Options{}))
	for range cap(s.gate.held) {
		s.gate.held <- struct{}{}
	}
	w := ask(s, "POST", "/v1/predict", valid)
	if wantProblem(t, w, 429, "busy"); w.Header().Get("Retry-After") == "" || ask(s, "GET", "/healthz", "").Code != 200 {
		t.Error("a busy server must say when to retry, and stay healthy")
	}
	if <-s.gate.held; ask(s, "POST", "/v1/predict", valid).Code != 200 {
		t.Error("it did not recover")
	}
}

func TestRequestsAreCountedAndLoggedWithoutTheirData(t *testing.T) {
	var log bytes.Buffer
	s := must(New(growth(), Options{Log: slog.New(slog.NewJSONHandler(&log, nil))}))
	ask(s, "POST", "/v1/predict", `{"at": [{"soil": 7, "day": "private"}]}`)
	ask(s, "GET", "/private", "")
	got := ask(s, "GET", "/metrics", "").Body.String() + log.String()
	for _, want := range []string{`heed_requests_total{route="/v1/predict",status="400"} 1`, `{route="other",status="404"} 1`, `"route":"/v1/predict","status":400`} {
		if !strings.Contains(got, want) || strings.Contains(got, "private") {
			t.Errorf("want %s and nothing private in\n%s", want, got)
		}
	}
}

func TestOpenAPIHasEveryRouteAndField(t *testing.T) {
	s := must(New(growth(), Options{}))
	var doc struct {
		Paths      map[string]map[string]any
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	if err := json.Unmarshal(ask(s, "GET", "/openapi.json", "").Body.Bytes(), &doc); err != nil {
		t.Fatal(err)
	}
	for path, route := range s.routes {
		if doc.Paths[path][strings.ToLower(route.method)] == nil && !strings.HasSuffix(path, ".js") && !strings.HasSuffix(path, ".css") {
			t.Errorf("%s is not described", path)
		}
	}
	for name, request := range map[string]any{
		"PredictRequest": predictRequest{}, "SampleRequest": sampleRequest{},
		"WhenRequest": whenRequest{}, "ExplainRequest": explainRequest{}, "SuggestRequest": suggestRequest{},
	} {
		var fields map[string]any
		_ = json.Unmarshal(must(json.Marshal(request)), &fields)
		got, want := slices.Sorted(maps.Keys(doc.Components.Schemas[name].Properties)), slices.Sorted(maps.Keys(fields))
		if !slices.Equal(got, want) {
			t.Errorf("%s has %v, want %v", name, got, want)
		}
	}
}

func TestShutdownFinishesRequestsInHand(t *testing.T) {
	s, l := must(New(growth(), Options{})), must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, l) }()
	body, sender := io.Pipe()
	go func() {
		_, _ = io.WriteString(sender, valid)
		for len(s.gate.held) == 0 {
			time.Sleep(time.Millisecond)
		}
		stop()
		time.Sleep(50 * time.Millisecond)
		sender.Close()
	}()
	response := must(http.Post("http://"+l.Addr().String()+"/v1/predict", jsonType, body))
	defer response.Body.Close()
	if err := <-served; response.StatusCode != 200 || err != nil {
		t.Errorf("the request got %d, and Serve returned %v", response.StatusCode, err)
	}
}

func BenchmarkPredict(b *testing.B) {
	s := must(New(growth(), Options{Log: slog.New(slog.NewJSONHandler(io.Discard, nil))}))
	var rows []string
	for day := range 20 {
		rows = append(rows, fmt.Sprintf(`{"day": "2024-03-%02d", "soil": 7, "height": %d.25}`, day+1, day/4))
	}
	body := `{"context": [` + strings.Join(rows, ",") + `], "at": [{"day": "2024-03-21", "soil": 7}]}`
	b.ReportAllocs()
	for b.Loop() {
		if w := ask(s, "POST", "/v1/predict", body); w.Code != 200 {
			b.Fatal(w.Body)
		}
	}
}
