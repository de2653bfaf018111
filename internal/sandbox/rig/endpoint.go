package rig

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/achrelay/achrelay/monolithapi"
)

// Endpoint is a monolith that accepts every event, unless a script answers it.
type Endpoint struct {
	URL string

	mu       sync.Mutex
	script   Script
	tries    map[string]int
	headers  map[string]http.Header
	accepted map[string][]monolithapi.Event
}

// Script reports whether it has answered the event.
type Script func(w http.ResponseWriter, e monolithapi.Event) (answered bool)

func newEndpoint(t testing.TB) *Endpoint {
	m := &Endpoint{tries: map[string]int{}, headers: map[string]http.Header{}, accepted: map[string][]monolithapi.Event{}}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Follow sets the script, or with nil drops it.
func (m *Endpoint) Follow(script Script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

// Reply writes one of the contract's replies.
func Reply(w http.ResponseWriter, status int, reply monolithapi.Reply) bool {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply)
	return true
}

func (m *Endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var e monolithapi.Event
	if r.URL.Path != monolithapi.EventsPath || json.NewDecoder(r.Body).Decode(&e) != nil {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	m.tries[e.EventID]++
	m.headers[e.EventID] = r.Header
	script := m.script
	m.mu.Unlock()
	if script != nil && script(w, e) {
		return
	}
	m.mu.Lock()
	m.accepted[e.EventID] = append(m.accepted[e.EventID], e)
	m.mu.Unlock()
	Reply(w, http.StatusOK, monolithapi.Reply{EventID: e.EventID})
}

// Tries counts the calls that carried an event.
func (m *Endpoint) Tries(eventID string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tries[eventID]
}

// Header returns the headers of the last call that carried an event.
func (m *Endpoint) Header(eventID string) http.Header {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.headers[eventID]
}

// Accepted returns each accepted copy of an event.
func (m *Endpoint) Accepted(eventID string) []monolithapi.Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.accepted[eventID])
}

// Facts returns the sorted names of a payment's accepted events.
func (m *Endpoint) Facts(payment string) (names []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(m.accepted)) {
		if name, ok := strings.CutPrefix(id, payment+":"); ok {
			names = append(names, name)
		}
	}
	return names
}

// lines is a writer that many parties can share.
type lines struct {
	mu      sync.Mutex
	written []string
}

func (l *lines) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written = append(l.written, string(p))
	return len(p), nil
}

func (l *lines) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.written)
}

func (l *lines) tail(n int) string {
	all := l.all()
	return strings.Join(all[max(0, len(all)-n):], "")
}
