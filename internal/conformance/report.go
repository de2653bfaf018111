package conformance

import (
	"fmt"
	"strings"
)

// Status is how one check ended.
type Status string

const (
	Pass        Status = "pass"
	Fail        Status = "fail"
	NotRun      Status = "not_run"     // a check that it needs did not pass
	Unsupported Status = "unsupported" // it needs an optional part of the hook
)

// Result is the outcome of one check.
type Result struct {
	Check  string `json:"check"`
	About  string `json:"about"`
	Status Status `json:"status"`
	// Reason says why the check did not run.
	Reason  string   `json:"reason,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// Failure is the first fault that a check found.
type Failure struct {
	Sent string `json:"sent"`
	Got  string `json:"got"`
	Want string `json:"want"`
	Fix  string `json:"fix"`
}

func (f *Failure) Error() string {
	return fmt.Sprintf("sent: %s\ngot:  %s\nwant: %s\nfix:  %s", f.Sent, f.Got, f.Want, f.Fix)
}

// String is the result as people read it: one line, and four more for a failure.
func (r Result) String() string {
	labels := map[Status]string{Pass: "ok", Fail: "FAIL", NotRun: "not run", Unsupported: "not run"}
	line := fmt.Sprintf("%-8s %-20s %s", labels[r.Status], r.Check, r.About)
	switch {
	case r.Failure != nil:
		return line + strings.ReplaceAll("\n"+r.Failure.Error(), "\n", "\n           ")
	case r.Reason != "":
		return line + " (" + r.Reason + ")"
	}
	return line
}

// Report holds a result for every check, in the order they ran.
type Report struct {
	Results []Result `json:"results"`
}

// Passed reports whether every required check ran and passed.
func (r Report) Passed() bool {
	return r.count(Pass)+r.count(Unsupported) == len(checks)
}

// Summary is the verdict, to print beneath the results.
func (r Report) Summary() string {
	passed := fmt.Sprintf("%d of %d checks passed", r.count(Pass), len(checks))
	switch {
	case r.count(Pass) == len(checks):
		return "PASS: " + passed + "."
	case r.Passed():
		return "PASS: " + passed + ". Add fail_once to the hook to check the transaction too."
	case r.count(NotRun) > 0:
		return fmt.Sprintf("FAIL: %s, %d failed and %d did not run. A check that did not run is not a pass.",
			passed, r.count(Fail), r.count(NotRun))
	}
	return fmt.Sprintf("FAIL: %s and %d failed.", passed, r.count(Fail))
}

// String is every result and then the summary.
func (r Report) String() string {
	var text strings.Builder
	for _, result := range r.Results {
		text.WriteString(result.String() + "\n")
	}
	return text.String() + "\n" + r.Summary()
}

func (r Report) count(status Status) (n int) {
	for _, result := range r.Results {
		if result.Status == status {
			n++
		}
	}
	return n
}
