package settlement

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// startAt is low enough that the first replies show an unloaded monolith.
	startAt = 4
	// minWindow is the fewest replies that a verdict rests on.
	minWindow = 16
	// slower is the rise in typical latency that means calls are queueing.
	slower = 1.3
	// jitter is added to every latency: a millisecond more is not overload.
	jitter = 5 * time.Millisecond
	// memory is how many replies the baseline weighs, so that it can follow a
	// monolith that changes.
	memory = 2000
)

// limiter bounds the calls open to the monolith, and lowers that bound when the
// monolith's latency shows that they queue.
//
// Latencies are compared as logarithms, and a rise must stand clear of their
// own spread. So a few slow replies among fast ones are not taken for overload.
type limiter struct {
	ceiling int
	slots   *semaphore.Weighted

	mu       sync.Mutex
	limit    int
	withheld int // slots kept out of use, which trails ceiling - limit
	cautious bool
	window   spread
	baseline spread
}

func newLimiter(ceiling int) *limiter {
	l := &limiter{ceiling: ceiling, slots: semaphore.NewWeighted(int64(ceiling)), limit: min(startAt, ceiling)}
	l.withheld = ceiling - l.limit
	l.slots.TryAcquire(int64(l.withheld))
	return l
}

func (l *limiter) acquire(ctx context.Context) error { return l.slots.Acquire(ctx, 1) }

// release frees the caller's slot and any that a raised limit allows, or keeps
// it if the limit has dropped.
func (l *limiter) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	free := max(0, l.withheld+1-(l.ceiling-l.limit))
	l.withheld += 1 - free
	l.slots.Release(int64(free))
}

// observe takes one call's latency, and returns the limit.
func (l *limiter) observe(took time.Duration) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.window.add(math.Log((took + jitter).Seconds()))
	if int(l.window.n) >= max(minWindow, 2*l.limit) {
		l.judge()
		l.window = spread{}
	}
	return l.limit
}

func (l *limiter) judge() {
	rise, noise := l.window.mean()-l.baseline.mean(), l.baseline.noise(l.window.n)
	switch {
	case l.baseline.n == 0, l.limit == 1 && rise > math.Log(slower), rise < -math.Log(slower)-3*noise:
		// One call at a time cannot be the cause, so this is the new normal.
		l.baseline, l.cautious = l.window, false
	case rise > math.Log(slower)+2*noise:
		l.limit, l.cautious = max(1, l.limit*2/3), true
		return
	case rise < 2*noise: // a real rise must not creep into the baseline
		l.baseline.merge(l.window)
	}
	if l.cautious {
		l.limit = min(l.ceiling, l.limit+1+l.limit/8)
	} else {
		l.limit = min(l.ceiling, 2*l.limit)
	}
}

// spread is the running mean and variance of some values.
type spread struct{ n, sum, squares float64 }

func (s *spread) add(v float64) { s.n, s.sum, s.squares = s.n+1, s.sum+v, s.squares+v*v }

func (s *spread) mean() float64 { return s.sum / s.n }

// noise is the standard error of the gap between this mean and that of n more.
func (s *spread) noise(n float64) float64 {
	return math.Sqrt(max(0, s.squares/s.n-s.mean()*s.mean()) * (1/s.n + 1/n))
}

func (s *spread) merge(o spread) {
	keep := min(1, memory/(s.n+o.n))
	s.n, s.sum, s.squares = keep*(s.n+o.n), keep*(s.sum+o.sum), keep*(s.squares+o.squares)
}
