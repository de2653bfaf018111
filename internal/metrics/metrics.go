// Package metrics writes CloudWatch embedded metrics: log lines that CloudWatch
// turns into metrics, with no agent and no API call.
package metrics

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/achrelay/achrelay/internal/resources"
)

// maxValues is the format's limit for one metric in one line.
const maxValues = 100

// Recorder gathers values between flushes. It is safe for concurrent use.
type Recorder struct {
	out   io.Writer
	stage string

	mu     sync.Mutex
	values map[resources.Metric][]float64
	timed  map[resources.Metric]int
}

// New returns a Recorder that writes each flush to out in one call.
func New(out io.Writer, stage string) *Recorder {
	return &Recorder{out: out, stage: stage, values: map[resources.Metric][]float64{}, timed: map[resources.Metric]int{}}
}

// Add adds to a counter.
func (r *Recorder) Add(m resources.Metric, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.values[m] == nil {
		r.values[m] = []float64{0}
	}
	r.values[m][0] += float64(n)
}

// Set replaces a gauge's value.
func (r *Recorder) Set(m resources.Metric, value float64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.values[m] = []float64{value}
}

// Time records a latency. Past the format's limit it keeps a uniform sample.
func (r *Recorder) Time(m resources.Metric, d time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ms := float64(d.Microseconds()) / 1000
	r.timed[m]++
	if len(r.values[m]) < maxValues {
		r.values[m] = append(r.values[m], ms)
	} else if i := rand.N(r.timed[m]); i < maxValues {
		r.values[m][i] = ms
	}
}

// Flush writes what has been gathered, if anything, as one line.
func (r *Recorder) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.values) == 0 {
		return
	}
	line := map[string]any{resources.MetricDimension: r.stage}
	var declared []resources.Metric
	for m, values := range r.values {
		declared = append(declared, m)
		line[m.Name] = values
	}
	line["_aws"] = map[string]any{
		"Timestamp": time.Now().UnixMilli(),
		"CloudWatchMetrics": []map[string]any{{
			"Namespace":  resources.MetricNamespace,
			"Dimensions": [][]string{{resources.MetricDimension}},
			"Metrics":    declared,
		}},
	}
	_ = json.NewEncoder(r.out).Encode(line) // no payment should fail for want of a metric
	clear(r.values)
	clear(r.timed)
}
