package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/bench/internal/rig"
)

type request struct {
	path string
	body []byte
}

// load starts the heed command that is named as a server on loopback, and keeps clients busy with it
// for a set time. A request conditions on 20 rows and asks for one.
func load(flags *flag.FlagSet, cfg *heed.Config) func() {
	seconds := flags.Int("seconds", 60, "how long to keep it up")
	clients := flags.Int("clients", 64, "clients, each with one request at a time")
	mixed := flags.Bool("mixed", true, "make one request in ten malformed, and one in fifty a sample or a suggestion")
	return func() {
		rng := rand.New(rand.NewPCG(cfg.Seed, 0))
		m, path := trainOnWear(rng, 200, *cfg), filepath.Join(rig.TempDir(), "wear.heed")
		check(m.Save(path))
		server := rig.Serve(flags.Arg(0), path, *clients)
		defer server.Stop()

		var (
			mu       sync.Mutex
			statuses = map[int]int{}
			memory   []string
			watcher  sync.WaitGroup
		)
		requests, start, length := makeRequests(rng, *mixed), time.Now(), time.Duration(*seconds)*time.Second
		watcher.Go(func() {
			for range 6 {
				time.Sleep(length / 6)
				memory = append(memory, fmt.Sprintf("%.0f", metric(server, "process_resident_memory_bytes")/1e6))
			}
		})
		waits := rig.Load(*clients, length, func(client, call int) {
			r := requests[(17*client+call)%len(requests)]
			status, _ := server.Send(r.path, r.body) // Refusals are counted too.
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
		})
		watcher.Wait()
		slices.Sort(waits)
		fmt.Printf("%d networks; %.0f requests a second; median %v, 99th centile %v\n", len(m.Describe().Members),
			float64(len(waits))/time.Since(start).Seconds(), waits[len(waits)/2], waits[len(waits)*99/100])
		fmt.Printf("server's processor time for each: %.0f µs\n", 1e6*metric(server, "process_cpu_seconds_total")/float64(len(waits)))
		fmt.Println("requests by status (0 is no answer):", statuses)
		fmt.Println("resident MB at each sixth of the time:", strings.Join(memory, " "))
	}
}

func makeRequests(rng *rand.Rand, mixed bool) (requests []request) {
	faults := [][2]string{
		{`]}`, ``}, {`{"context"`, `[{"context"`}, {`"cycle"`, `"cycel"`}, {`"wear":`, `"wear":[1],"w":`}, {`"load":`, `"load":"heavy","l":`},
		{`"at"`, `"quantiles":[90],"at"`}, {`"cycle":1,`, `"cycle":1e999,`}, {`"at"`, `"att"`}, {`"m`, "\"\xff"}, {`"at":[`, `"at":[null,`},
	}
	for i := range 1000 {
		tool, _ := wear(rng, 1)
		seen := tool.Select([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19})
		context := `{"context":` + string(must(seen.MarshalJSON()))
		path, body := "/v1/predict", context+`,"at":`+string(must(tool.Select([]int{29}).MarshalJSON()))+"}"
		switch {
		case mixed && i%10 == 0:
			fault := faults[i/10%len(faults)]
			body = strings.Replace(body, fault[0], fault[1], 1)
		case mixed && i%100 == 1:
			path, body = "/v1/sample", context+`,"grid":["cycle=21:40:1"],"n":20}`
		case mixed && i%100 == 2:
			path, body = "/v1/suggest", context+`,"grid":["cycle=21:40:1"],"goal":"learn","n":2}`
		}
		requests = append(requests, request{path, []byte(body)})
	}
	return requests
}

func metric(server *rig.Server, name string) float64 {
	response := must(server.Get(server.URL + "/metrics"))
	defer response.Body.Close()
	found := regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindSubmatch(must(io.ReadAll(response.Body)))
	return must(strconv.ParseFloat(string(found[1]), 64))
}
