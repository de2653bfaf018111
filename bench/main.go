// Command bench measures the deployed binaries beside their Node peers, and
// prints the tables of docs/performance.md. Run it from the repository's root.
// It needs Linux, two cores, 5 GiB and Node 22.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/prometheus/procfs"
)

var benchmarks = map[string]func(*bench, context.Context) error{
	"ack": (*bench).ack, "drain": (*bench).drain, "core": (*bench).oneCore,
	"window": (*bench).window, "recovery": (*bench).recovery, "submission": (*bench).submission,
	"growth": (*bench).growth, "neighbours": (*bench).neighbours,
}

// bench is one run of the benchmarks.
type bench struct {
	Only  []string `enum:"${all}" default:"${all}" help:"The benchmarks to run, of ${all}."`
	Scale float64  `default:"1" help:"Multiplies every count and duration."`
	Plot  string   `default:"docs/settlement-window.svg" help:"Where the settlement window's plot goes."`

	binaries string
}

func main() {
	var b bench
	cli := kong.Parse(&b, kong.Description("Measure achrelay beside its peers, and print Markdown."),
		kong.Vars{"all": "ack,drain,core,window,recovery,submission,growth,neighbours"})
	cli.FatalIfErrorf(b.run())
}

func (b *bench) run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The stand-in runs here, and should take as little CPU as it can.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(4 << 30)

	if b.binaries, err = os.MkdirTemp("", "achrelay-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.binaries)
	if err := b.build(ctx); err != nil {
		return err
	}
	if err := b.describeMachine(ctx); err != nil {
		return err
	}
	for _, name := range b.Only {
		start := time.Now()
		ctx, cancel := context.WithTimeout(ctx, time.Duration(max(1, b.Scale)*float64(10*time.Minute)))
		err := benchmarks[name](b, ctx)
		cancel()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		log.Printf("%s took %.0f s", name, time.Since(start).Seconds())
	}
	return nil
}

// scaled is a count at this run's scale, but enough to have percentiles.
func (b *bench) scaled(n int) int { return max(5, int(float64(n)*b.Scale)) }

func (b *bench) describeMachine(ctx context.Context) error {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return err
	}
	cpus, err := proc.CPUInfo()
	if err != nil {
		return err
	}
	memory, err := proc.Meminfo()
	if err != nil {
		return err
	}
	load, err := proc.LoadAvg()
	if err != nil {
		return err
	}
	node, err := output(ctx, ".", "node", "--version")
	if err != nil {
		return err
	}
	fmt.Printf("Measured on %d cores of %s with %d GiB, %s/%s, %s and Node %s, at scale %g. The load average at the start was %.1f.\n",
		runtime.NumCPU(), cpus[0].ModelName, *memory.MemTotalBytes>>30, runtime.GOOS, runtime.GOARCH,
		runtime.Version(), strings.TrimSpace(node), b.Scale, load.Load1)
	return nil
}
