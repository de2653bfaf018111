package settlement

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/achrelay/achrelay/monolithapi"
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
	// hopeless is never normal: timeouts all last alike, and would look steady.
	hopeless = monolithapi.Timeout * 4 / 5
	// memory is how many replies the baseline weighs, so that it can follow a
	// monolith that changes.
	memory = 2000
	// trustFor is how many back-offs a baseline lasts. One taken in a slow spell
	// is too high afterwards, and our own queueing would hide that for good.
	trustFor = 20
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
	backoffs int // since the last fresh start
	stale    int // replies yet to come from before a fresh start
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
	if l.stale > 0 {
		l.stale--
		return l.limit
	}
	l.window.add(math.Log((took + jitter).Seconds()))
	if int(l.window.n) >= max(minWindow, 2*l.limit) {
		l.judge()
		l.window = spread{}
	}
	return l.limit
}

func (l *limiter) judge() {
	rise, noise := l.window.mean()-l.baseline.mean(), math.Sqrt(l.window.doubt()+l.baseline.doubt())
	switch {
	case l.window.mean() > math.Log(hopeless.Seconds()):
		l.backOff()
		return
	case l.baseline.n == 0:
		l.baseline = l.window
	case l.limit == 1 && rise > math.Log(slower), // one call at a time cannot be the cause
		rise < -math.Log(slower)-3*noise, // no load makes a monolith faster
		l.backoffs >= trustFor:
		// Start afresh, and low: a baseline taken now might hold our own queueing.
		l.baseline, l.backoffs, l.stale, l.limit = spread{}, 0, l.limit, min((l.limit+1)/2, startAt)
		return
	case rise > math.Log(slower)+2*noise:
		l.backOff()
		return
	case rise < 2*noise: // a real rise must not creep into the baseline
		l.baseline.merge(l.window)
	}
	if l.backoffs > 0 {
		l.limit = min(l.ceiling, l.limit+1+l.limit/8)
	} else {
		l.limit = min(l.ceiling, 2*l.limit)
	}
}

func (l *limiter) backOff() { l.limit, l.backoffs = max(1, l.limit*2/3), l.backoffs+1 }

// spread is the running mean and variance of some values.
type spread struct{ n, sum, squares float64 }

func (s *spread) add(v float64) { s.n, s.sum, s.squares = s.n+1, s.sum+v, s.squares+v*v }

func (s *spread) mean() float64 { return s.sum / s.n }

// doubt is the variance of the mean.
func (s *spread) doubt() float64 { return max(0, s.squares/s.n-s.mean()*s.mean()) / s.n }

func (s *spread) merge(o spread) {
	keep := min(1, memory/(s.n+o.n))
	s.n, s.sum, s.squares = keep*(s.n+o.n), keep*(s.sum+o.sum), keep*(s.squares+o.squares)
}
