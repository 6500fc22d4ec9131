// Quality measures what docs/model.md, docs/decisions.md and docs/server.md report.
//
//	go run ./bench/quality tables [-model NAME] [-past N] FOLDER...
//	go run ./bench/quality series [-python PATH] [-backtest] FOLDER...
//	go run ./bench/quality parts [-steps N] FOLDER...
//	go run ./bench/quality bayes [-tasks N] MODEL
//	go run ./bench/quality curves [-model NAME] [-steps N] [-seed N]
//	go run ./bench/quality when [-seed N] [FOLDER]
//	go run ./bench/quality regret [-folds N] [-steps N] [-seed N] FOLDER
//	go run ./bench/quality search [-python PATH] [-runs N] [-past N] [-require]
//	go run ./bench/quality load [-seconds N] [-mixed=false] HEED
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/heed-np/heed"
	"github.com/heed-np/heed/bench/internal/rig"
)

func main() {
	commands := map[string]func(*flag.FlagSet, *heed.Config) func(){
		"tables": tables, "series": forecasts, "parts": parts, "bayes": bayes, "curves": curves, "when": when, "regret": regret, "search": searchFunctions, "load": load,
	}
	if len(os.Args) < 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: quality tables|series|parts|bayes|curves|when|regret|search|load [-help]")
		os.Exit(2)
	}
	var cfg heed.Config
	flags := flag.NewFlagSet(os.Args[1], flag.ExitOnError)
	flags.StringVar(&cfg.Model, "model", "hybrid", "the model to train")
	flags.IntVar(&cfg.Steps, "steps", 0, "steps of each network (default: heed's)")
	flags.IntVar(&cfg.Ensemble, "ensemble", 0, "networks (default: heed's)")
	flags.IntVar(&cfg.Threads, "threads", 0, "threads (default: all cores)")
	flags.Uint64Var(&cfg.Seed, "seed", 0, "the seed of the data and of training")
	flags.StringVar(&keep, "keep", "", "a folder in which curves, when and search keep their models for the next run")
	run := commands[os.Args[1]](flags, &cfg)
	check(flags.Parse(os.Args[2:]))
	defer rig.CleanUp()
	run()
}

var check = rig.Check

func must[T any](v T, err error) T {
	check(err)
	return v
}

// rows returns the table of an answer, less its warnings.
func rows[T any](v T, _ []heed.Warning, err error) T { return must(v, err) }
