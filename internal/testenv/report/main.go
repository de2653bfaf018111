// Report runs go test with its arguments, prints the usual results, and then lists what was
// skipped and why, which go test shows only among everything else under -v.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Stdout, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, args []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r := report{out: out, output: map[string]map[string]string{}, skipped: map[string][]string{}}
	for decoder := json.NewDecoder(events); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return errors.Join(err, events.Close(), cmd.Wait())
		}
		r.add(e)
	}
	r.printSkipped()
	return cmd.Wait()
}

// event is a line of go test -json. See go doc test2json.
type event struct{ Action, Package, Test, Output string }

type report struct {
	out     io.Writer
	output  map[string]map[string]string // By package and test, until the test passes or skips.
	skipped map[string][]string          // Tests, by reason.
}

// logLine matches what t.Log and t.Skip print.
var logLine = regexp.MustCompile(`(?m)^\s+\S+\.go:\d+: (.*)$`)

func (r *report) add(e event) {
	tests := r.output[e.Package]
	switch e.Action {
	case "build-output":
		fmt.Fprint(r.out, e.Output)
	case "output":
		if tests == nil {
			tests = map[string]string{}
			r.output[e.Package] = tests
		}
		if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "=== ") {
			tests[e.Test] += e.Output
		}
	case "pass", "skip", "fail":
		r.finish(e, tests)
	}
}

func (r *report) finish(e event, tests map[string]string) {
	if e.Test == "" {
		// What is left belongs to tests that failed or never ended, and to the package itself.
		for _, test := range slices.Sorted(maps.Keys(tests)) {
			if test != "" {
				fmt.Fprint(r.out, tests[test])
			}
		}
		fmt.Fprint(r.out, tests[""])
		return
	}
	if e.Action == "skip" {
		reason := "no reason given"
		if lines := logLine.FindAllStringSubmatch(tests[e.Test], -1); lines != nil {
			reason = lines[len(lines)-1][1]
		}
		r.skipped[reason] = append(r.skipped[reason], e.Package+" "+e.Test)
	}
	if e.Action != "fail" {
		delete(tests, e.Test)
	}
}

func (r *report) printSkipped() {
	if len(r.skipped) == 0 {
		fmt.Fprintln(r.out, "\nNothing was skipped.")
	}
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		slices.Sort(r.skipped[reason])
		fmt.Fprintf(r.out, "\nSkipped: %s\n    %s\n", reason, strings.Join(r.skipped[reason], "\n    "))
	}
}
