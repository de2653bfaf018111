package main

import (
	"context"

	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/monolithapi"
)

// logNormal returns a seeded source of durations, safe for concurrent use.
func logNormal(median, p99 time.Duration) func() time.Duration {
	const z99 = 2.326
	sigma, dice := math.Log(float64(p99)/float64(median))/z99, rand.New(rand.NewPCG(uint64(median), uint64(p99)))
	var mu sync.Mutex
	return func() time.Duration {
		mu.Lock()
		defer mu.Unlock()
		return time.Duration(float64(median) * math.Exp(sigma*dice.NormFloat64()))
	}
}

// pool is a web server's threads, taken in order of arrival. A nil pool has
// no bound.
type pool chan struct{}

// span is when a request arrived, got its thread, and was answered.
type span struct{ arrived, started, ended time.Time }

func (s span) latency() time.Duration { return s.ended.Sub(s.arrived) }

func (p pool) serve(cost time.Duration) span {
	arrived := time.Now()
	if p != nil {
		p <- struct{}{}
		defer func() { <-p }()
	}
	started := time.Now()
	time.Sleep(cost)
	return span{arrived, started, time.Now()}
}

// spans are requests, in the order of their answers.
type spans []span

// elapsed runs from the first request to the last answer.
func (s spans) elapsed() time.Duration { return s[len(s)-1].ended.Sub(s.begin()) }

func (s spans) begin() time.Time {
	return slices.MinFunc(s, func(a, b span) int { return a.arrived.Compare(b.arrived) }).arrived
}

func (s spans) perSecond() float64 { return float64(len(s)) / s.elapsed().Seconds() }

// busy is the time that they held threads.
func (s spans) busy() (total time.Duration) {
	for _, one := range s {
		total += one.ended.Sub(one.started)
	}
	return total
}

// threads is how many they held on average.
func (s spans) threads() float64 { return s.busy().Seconds() / s.elapsed().Seconds() }

func (s spans) latencies() (all []time.Duration) {
	for _, one := range s {
		all = append(all, one.latency())
	}
	return all
}

// record gathers spans from many goroutines.
type record struct {
	mu    sync.Mutex
	spans spans
}

func (r *record) add(s span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spans = append(r.spans, s)
}

func (r *record) all() spans {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.spans)
}

// monolith checks each event's signature, and then only holds a thread.
type monolith struct {
	threads pool
	cost    func() time.Duration // nil is instant
	down    atomic.Bool

	served  record
	applied sync.Map // an event's id to its span
}

// open makes a monolith the one that the stage's programs call.
func (s *stage) open(m *monolith) error {
	keyring, err := monolithapi.ParseKeyring(s.env[sandbox.MonolithSecret])
	if err != nil {
		return err
	}
	handler := monolithapi.Handler{Keyring: keyring, Apply: m.apply, Log: slog.New(slog.DiscardHandler)}
	s.env[sandbox.MonolithURL], err = s.Serve(s.ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	return err
}

func (m *monolith) apply(_ context.Context, e monolithapi.Event) error {
	var cost time.Duration
	if m.cost != nil {
		cost = m.cost()
	}
	served := m.threads.serve(cost)
	if _, again := m.applied.LoadOrStore(e.EventID, served); !again {
		m.served.add(served)
	}
	return nil
}
