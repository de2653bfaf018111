package main

import (
	"context"
	"fmt"
)

func (b *bench) growth(ctx context.Context) error {
	var runs [2]drained
	for i, n := range []int{b.scaled(20_000), b.scaled(200_000)} {
		var err error
		if runs[i], err = drain(ctx, b.worker(capped(openCalls)), n, new(monolith)); err != nil {
			return err
		}
	}
	table("Growth, instant monolith", "", fmt.Sprintf("%d events", len(runs[0].events)), fmt.Sprintf("%d events", len(runs[1].events)), "Ratio", "Target")
	grown := func(small, large float64) (string, string) {
		return times.of(large / small), times.atMost(large/small, 1.2)
	}
	compare("Time per event", fineMs, 1000/runs[0].rate(), 1000/runs[1].rate(), grown)
	compare("CPU per event", fineMs, runs[0].cpu(), runs[1].cpu(), grown)
	compare("Peak memory", mebibytes, runs[0].memory(), runs[1].memory(), grown)
	compare("Stand-ins' CPU per event", fineMs, runs[0].standInCPU(), runs[1].standInCPU(), unjudged)
	return nil
}
