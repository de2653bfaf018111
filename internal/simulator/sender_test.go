package simulator_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/internal/simulator"
)

// receiver takes a millisecond over each webhook, and refuses the first few.
type receiver struct {
	mu                   sync.Mutex
	refusals, open, peak int
	accepted             []int
}

func (r *receiver) RoundTrip(request *http.Request) (*http.Response, error) {
	r.mu.Lock()
	r.open++
	r.peak = max(r.peak, r.open)
	r.mu.Unlock()
	time.Sleep(time.Millisecond)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.open--
	reply := httptest.NewRecorder()
	if r.refusals--; r.refusals >= 0 {
		reply.WriteHeader(http.StatusAccepted)
	} else {
		n, _ := strconv.Atoi(request.URL.RawQuery)
		r.accepted = append(r.accepted, n)
	}
	return reply.Result(), nil
}

func deliver(t *testing.T, to *receiver, concurrency int, mishaps simulator.Mishaps) (stats simulator.SenderStats) {
	synctest.Test(t, func(t *testing.T) {
		sender := simulator.NewSender(to, 7, concurrency)
		for n := range 200 {
			sender.Send(simulator.Webhook{
				Key: strconv.Itoa(n), Mishaps: mishaps, Timeout: time.Second,
				Request: func(ctx context.Context) (*http.Request, error) {
					return http.NewRequestWithContext(ctx, http.MethodPost, "/?"+strconv.Itoa(n), nil)
				},
			})
		}
		assert.False(t, sender.Idle())
		go sender.Run(t.Context())
		time.Sleep(time.Minute)
		assert.True(t, sender.Idle())
		stats = sender.Stats()
	})
	return stats
}

func TestSenderRedeliversUntil200WithinItsBound(t *testing.T) {
	to := &receiver{refusals: 300}
	assert.Equal(t, simulator.SenderStats{Sent: 500, Redelivered: 300}, deliver(t, to, 4, simulator.Mishaps{}))
	assert.Len(t, to.accepted, 200)
	assert.Equal(t, 4, to.peak)
}

func TestMishapsFollowTheSeed(t *testing.T) {
	mishaps := simulator.Mishaps{Drop: 0.25, Repeat: 0.5, Reorder: 0.2}
	first, second := &receiver{}, &receiver{}
	stats := deliver(t, first, 1, mishaps)
	deliver(t, second, 1, mishaps)

	assert.InDelta(t, 50, stats.Dropped, 20)
	assert.InDelta(t, 75, stats.Repeated, 20)
	assert.Len(t, first.accepted, 200-stats.Dropped+stats.Repeated)
	assert.False(t, slices.IsSorted(first.accepted))
	assert.ElementsMatch(t, first.accepted, second.accepted)
}
