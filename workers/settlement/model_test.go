package settlement

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/achrelay/achrelay/monolithapi"
)

// webTier is a model of a pool of threads, on a clock of its own, that a
// limiter feeds from an endless backlog. Requests take threads in order.
type webTier struct {
	limiter *limiter
	dice    *rand.Rand
	cost    costs
	// pagesPerSecond arrive at random, and cost 40 ms on average.
	pagesPerSecond float64

	now, nextPage time.Duration
	freeAt        []time.Duration // by thread
	open          []call          // soonest answered first
}

type call struct{ sent, answered time.Duration }

type costs func(*rand.Rand) time.Duration

func logNormal(median time.Duration, sigma float64) costs {
	return func(dice *rand.Rand) time.Duration {
		return time.Duration(float64(median) * math.Exp(sigma*dice.NormFloat64()))
	}
}

func newWebTier(seed uint64, ceiling, threads int, cost costs) *webTier {
	return &webTier{limiter: newLimiter(ceiling), dice: rand.New(rand.NewPCG(seed, 0)), cost: cost, freeAt: make([]time.Duration, threads)}
}

// serve gives a request the next free thread.
func (w *webTier) serve(arrives, cost time.Duration) (starts time.Duration) {
	thread := slices.Index(w.freeAt, slices.Min(w.freeAt))
	starts = max(arrives, w.freeAt[thread])
	w.freeAt[thread] = starts + cost
	return starts
}

// spell is how a stretch of time went, on average.
type spell struct {
	open, working float64 // calls, and those of them that had a thread
	wait          time.Duration
}

func (w *webTier) run(d time.Duration) spell {
	var open, working, waited time.Duration
	calls := 0
	for end := w.now + d; w.now < end; {
		for ; w.pagesPerSecond > 0 && w.nextPage <= w.now; w.nextPage += time.Duration(w.dice.ExpFloat64() / w.pagesPerSecond * float64(time.Second)) {
			w.serve(w.nextPage, logNormal(35*time.Millisecond, 0.5)(w.dice))
		}
		for w.limiter.slots.TryAcquire(1) {
			cost := w.cost(w.dice)
			starts := w.serve(w.now, cost)
			c := call{w.now, min(starts+cost, w.now+monolithapi.Timeout)}
			place, _ := slices.BinarySearchFunc(w.open, c, func(a, b call) int { return cmp.Compare(a.answered, b.answered) })
			w.open = slices.Insert(w.open, place, c)
			calls, working, waited = calls+1, working+cost, waited+starts-w.now
		}
		next := w.open[0]
		open += time.Duration(len(w.open)) * (next.answered - w.now)
		w.now, w.open = next.answered, w.open[1:]
		w.limiter.observe(next.answered - next.sent)
		w.limiter.release()
	}
	return spell{open.Seconds() / d.Seconds(), working.Seconds() / d.Seconds(), waited / time.Duration(max(1, calls))}
}
