package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/console"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
)

// stock adds payments, of which a tenth are parked and a twentieth pending, and
// returns a parked one.
func stock(t testing.TB, r *rig.Rig, payments, merchants int) *store.Item {
	t.Helper()
	var writes errgroup.Group
	writes.SetLimit(8)
	merchant := func(i int) string { return fmt.Sprintf("700/%d", 701+i%merchants) }
	for i := range merchants {
		writes.Go(func() error { _, err := r.Store.RequestReport(t.Context(), merchant(i)); return err })
	}
	var parked *store.Item
	for i := range payments {
		e := rig.NewSettled()
		e.Merchant, e.ProcessorRef = merchant(i), "T:"+e.PaymentID
		it := r.Store.NewItem(resources.Events, "report", store.EventKey(e))
		switch it.Event = &e; {
		case i%10 == 0:
			it.Park(r.Clock.Now(), store.MonolithRefused, "the accounting period is closed")
			parked = it
		case i%20 != 1:
			it.State = store.Done
		}
		writes.Go(func() error { _, err := r.Store.Create(t.Context(), it); return err })
	}
	require.NoError(t, writes.Wait())
	return parked
}

// views are every page, and every command that only reads.
func views(t testing.TB, parked *store.Item) map[string]func() error {
	t.Helper()
	o, err := operatorFlags{}.operator(t.Context(), terminal{err: io.Discard})
	require.NoError(t, err)
	pages := console.New(o)
	_, token, _ := strings.Cut(pages.URL(""), "?")
	all := map[string]func() error{}
	for name, path := range map[string]string{
		"overview": "/?", "triage": "/triage?", "group": "/triage/monolith_refused?", "confirm": "/triage/monolith_refused/retry?",
		"merchants": "/merchants?", "payment": "/payment?id=" + parked.Event.ProcessorRef + "&",
	} {
		all["page "+name] = func() error {
			w := httptest.NewRecorder()
			if pages.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://127.0.0.1"+path+token, nil)); w.Code != http.StatusOK {
				return fmt.Errorf("%s answered %d", name, w.Code)
			}
			return nil
		}
	}
	all["status"], all["parked list"], all["trace"] = commandLine(t, "status"), commandLine(t, "parked list"), commandLine(t, "trace "+parked.Payment)
	return all
}

func commandLine(t testing.TB, line string) func() error {
	return func() error {
		if output, code := operate(t, nil, strings.Fields(line)...); code != 0 {
			return fmt.Errorf("%s: %s", line, output)
		}
		return nil
	}
}

func TestCallsDoNotGrowWithVolume(t *testing.T) {
	r := operated(t)
	all := views(t, stock(t, r, 40, 5))
	calls := func() map[string]int {
		made := map[string]int{}
		for name, view := range all {
			before := r.AWS.Calls()
			require.NoError(t, view())
			for action, n := range r.AWS.Calls() {
				made[name] += n - before[action]
			}
		}
		return made
	}
	few := calls()
	stock(t, r, 1200, 60) // more than a page of each list
	assert.Equal(t, few, calls())
	assert.Zero(t, r.AWS.Calls()["Scan"])
}

// steadyAWS answers each call after 5 ms. The stand-in walks its whole table
// for a query, as DynamoDB does not, so the first reply to each bulk read is
// played again.
type steadyAWS struct {
	rig     *rig.Rig
	calls   atomic.Int64
	queries sync.Map
}

type recorded struct {
	status int
	body   []byte
}

var clockReading = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

func (a *steadyAWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.calls.Add(1)
	time.Sleep(5 * time.Millisecond)
	body, _ := io.ReadAll(r.Body)
	answer := sync.OnceValue(func() recorded { return a.ask(r.Header, body) })
	if _, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), "."); action == "Query" || action == "BatchGetItem" {
		var query any // decoded, since the SDK writes maps in any order
		_ = json.Unmarshal(clockReading.ReplaceAll(body, nil), &query)
		first, _ := a.queries.LoadOrStore(fmt.Sprint(query), answer)
		answer = first.(func() recorded)
	}
	w.WriteHeader(answer().status)
	_, _ = w.Write(answer().body)
}

func (a *steadyAWS) ask(header http.Header, body []byte) recorded {
	req, _ := http.NewRequestWithContext(context.Background(), http.MethodPost, a.rig.AWS.URL, bytes.NewReader(body))
	req.Header = header
	resp, err := a.rig.AWS.Transport().RoundTrip(req)
	if err != nil {
		return recorded{status: http.StatusBadGateway}
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body)
	if bytes.Contains(body, []byte(`"Select":"COUNT"`)) { // DynamoDB sends no items with a count
		var count struct{ Count int }
		_ = json.Unmarshal(reply, &count)
		reply, _ = json.Marshal(count)
	}
	return recorded{resp.StatusCode, reply}
}

// BenchmarkOperating times every page and command over 100,000 payments, of
// which 10,000 are parked, and 1,000 merchants.
func BenchmarkOperating(b *testing.B) {
	r := operated(b)
	parked := stock(b, r, 100_000, 1000)
	aws := &steadyAWS{rig: r}
	server := httptest.NewServer(aws)
	b.Cleanup(server.Close)
	b.Setenv("AWS_ENDPOINT_URL", server.URL)

	measure := func(name string, prepare, run func() error) {
		r.Await("the first run of "+name, func() bool { return prepare() == nil && run() == nil })
		b.Run(name, func(b *testing.B) {
			var calls int64
			for b.Loop() {
				b.StopTimer()
				require.NoError(b, prepare())
				calls -= aws.calls.Load()
				b.StartTimer()
				require.NoError(b, run())
				calls += aws.calls.Load()
			}
			b.ReportMetric(float64(calls)/float64(b.N), "calls/op")
		})
	}
	nothing := func() error { return nil }
	all := views(b, parked)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		measure(name, nothing, all[name])
	}
	repark := func() error {
		_, err := r.Store.Change(b.Context(), parked.Key, func(it *store.Item) bool {
			it.Park(r.Clock.Now(), store.MonolithRefused, "again")
			return true
		})
		return err
	}
	doubt := func() error {
		_, err := r.Store.Change(b.Context(), parked.Key, func(it *store.Item) bool {
			it.State, it.Command, it.Journal.SendBy = store.Pending, new(rig.NewDebit("acct-1")), r.Clock.Now().Add(-time.Hour)
			return true
		})
		return err
	}
	measure("parked retry", repark, commandLine(b, "parked retry "+parked.Payment))
	measure("parked discard", repark, commandLine(b, "parked discard --reason=test "+parked.Payment))
	measure("parked resolve", doubt, commandLine(b, "parked resolve --never-arrived --note=test --item="+parked.Name+" "+parked.Payment))
	pause, resume := commandLine(b, "pause "+ops.Settlement), commandLine(b, "resume "+ops.Settlement)
	measure("pause", resume, pause)
	measure("resume", pause, resume)
	measure("reconcile", nothing, commandLine(b, "reconcile --wait=0 --merchant="+rig.Merchant))

	// It empties the list, so it is timed once. Left unconfirmed, it only lists.
	_, code := operate(b, nil, "parked", "retry", "--all")
	require.Equal(b, 4, code)
	start := time.Now()
	output := mustOperate(b, "parked", "retry", "--all", "--yes")
	_, retried, _ := strings.Cut(output, "Retried")
	fmt.Printf("A bulk retry took %s for%s", time.Since(start).Round(time.Millisecond), retried)
	require.Zero(b, r.AWS.Calls()["Scan"])
}
