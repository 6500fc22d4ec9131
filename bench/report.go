//go:build unix

package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// header starts a Markdown table, and row adds to it.
func header(cells ...string) {
	fmt.Println()
	row(cells...)
	fmt.Println("|" + strings.Repeat("---|", len(cells)))
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// digits spells a positive number to about three figures.
func digits(v float64) string {
	if v >= 100 {
		return count(int(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'f', 2-int(math.Floor(math.Log10(max(v, 1)))), 64)
}

// count spells a whole number with commas.
func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// duration spells seconds; 0 is a contender that is absent.
func duration(seconds float64) string {
	switch {
	case seconds == 0:
		return ""
	case seconds < 1e-3:
		return digits(seconds*1e6) + " µs"
	case seconds < 1:
		return digits(seconds*1e3) + " ms"
	}
	return digits(seconds) + " s"
}

func times(ratio float64) string     { return digits(ratio) + "×" }
func megabytes(bytes float64) string { return digits(bytes/1e6) + " MB" }
func percent(share float64) string   { return digits(100*share) + "%" }
func perSecond(rate float64) string  { return digits(rate) + "/s" }

// lead spells a peer's time over heed's, in bold if heed is behind. It is blank if either was not measured.
func lead(peer, heed float64) string {
	switch {
	case peer == 0 || heed == 0:
		return ""
	case peer < heed:
		return "**" + times(peer/heed) + "**"
	}
	return times(peer / heed)
}

// againstPeer prints a row of what was measured, heed's time, a peer's and their ratio.
func againstPeer(what string, heed, peer float64) {
	row(what, duration(heed), duration(peer), lead(peer, heed))
}
