package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// table starts a Markdown table under a heading.
func table(heading string, columns ...string) {
	fmt.Printf("\n### %s\n\n", heading)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// A unit is the format of a figure.
type unit string

const (
	millis    unit = "%.1f ms"
	fineMs    unit = "%.2f ms"
	seconds   unit = "%.1f s"
	mebibytes unit = "%.0f MiB"
	perSecond unit = "%.0f/s"
	percent   unit = "%.1f%%"
	times     unit = "%.2fx"
	number    unit = "%.2f"
)

func (u unit) of(v float64) string { return fmt.Sprintf(string(u), v) }

// atLeast and atMost give the cell that judges a figure against its target.
func (u unit) atLeast(v, target float64) string { return u.verdict("≥", v >= target, v, target) }
func (u unit) atMost(v, target float64) string  { return u.verdict("≤", v <= target, v, target) }

func (u unit) verdict(sign string, hit bool, v, target float64) string {
	if hit {
		return fmt.Sprintf("%s %s: hit", sign, u.of(target))
	}
	return fmt.Sprintf("%s %s: **missed** by %.1f%%", sign, u.of(target), 100*max(v-target, target-v)/target)
}

// A judge is given our figure and the peer's, and fills in two cells.
type judge func(ours, peer float64) (betterBy, verdict string)

func unjudged(_, _ float64) (string, string) { return "", "" }

// higherBy wants our figure some times the peer's. A target of zero is none.
func higherBy(target float64) judge {
	return func(ours, peer float64) (string, string) {
		if target == 0 {
			return times.of(ours / peer), ""
		}
		return times.of(ours / peer), times.atLeast(ours/peer, target)
	}
}

// lowerBy is higherBy for a figure of which less is better.
func lowerBy(target float64) judge {
	return func(ours, peer float64) (string, string) { return higherBy(target)(peer, ours) }
}

// compare prints a row of our figure, the peer's, the judge's cells and any more.
func compare(name string, u unit, ours, peer float64, j judge, more ...string) {
	betterBy, verdict := j(ours, peer)
	row(append([]string{name, u.of(ours), u.of(peer), betterBy, verdict}, more...)...)
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

// percentile is by nearest rank, in milliseconds.
func percentile(all []time.Duration, p int) float64 {
	return ms(slices.Sorted(slices.Values(all))[(len(all)*p+99)/100-1])
}
