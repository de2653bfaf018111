// Package faults makes the links between the sandbox's parties as bad as real
// ones. It works on HTTP alone, so the parties run unchanged.
package faults

import (
	"context"
	"maps"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/simulator"
)

// Kind is what can happen to one call.
type Kind string

const (
	DropRequest Kind = "request dropped"
	DropReply   Kind = "reply dropped"
	Duplicate   Kind = "duplicated" // it arrives twice, and the caller hears the second reply
	Delay       Kind = "delayed"
	Reorder     Kind = "reordered" // the caller hears a failure, and it arrives after the retry
	Throttle    Kind = "throttled"
)

// Kinds lists them all.
func Kinds() []Kind { return []Kind{DropRequest, DropReply, Duplicate, Delay, Reorder, Throttle} }

// The faults that are not a roll of the dice on one call.
const (
	Outage      Kind = "refused in an outage"
	FailedEntry Kind = "batch entry failed"
)

// MaxDelay bounds a delay or a reordering. The quiet period must be longer.
const MaxDelay = 400 * time.Millisecond

// ErrLost is what a caller sees of a dropped request or reply.
var ErrLost = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}

// ErrRefused is what a caller sees of a party that is down.
var ErrRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}

// Network decides the fate of every call. A fault is a hash of the seed, the
// link, the action, the payment and the attempt, so a payment meets the same
// faults whichever way the goroutines run.
type Network struct {
	// Repeatable, if set, limits the calls that may arrive twice. No client can
	// stop a network from repeating a refund, which has no idempotency key.
	Repeatable func(Call) bool

	dice simulator.Dice
	late sync.WaitGroup

	mu       sync.Mutex
	rate     float64
	down     map[Link]int
	attempts map[attempt]int
	fired    map[string]int
	suffered map[string]int
	repeated []Call
}

type attempt struct {
	link            Link
	action, subject string
}

// NewNetwork returns a healthy network.
func NewNetwork(seed uint64) *Network {
	return &Network{
		dice: simulator.Dice(seed), down: map[Link]int{},
		attempts: map[attempt]int{}, fired: map[string]int{}, suffered: map[string]int{},
	}
}

// SetRate sets the share of calls that suffer a fault.
func (n *Network) SetRate(rate float64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.rate = rate
}

// TakeDown refuses every call on a link until the function it returns is called.
func (n *Network) TakeDown(link Link) (restore func()) {
	add := func(d int) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.down[link] += d
	}
	add(1)
	return sync.OnceFunc(func() { add(-1) })
}

// Name is a fault's key in [Network.Fired].
func Name(link Link, kind Kind) string { return string(link) + ": " + string(kind) }

// Fired counts the faults so far, by link and kind.
func (n *Network) Fired() map[string]int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.fired)
}

// Suffered counts the faults in calls about one payment.
func (n *Network) Suffered(subject string) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.suffered[subject]
}

// Repeated waits for reordered calls to arrive, and returns the calls to the
// processor that the network itself sent twice.
func (n *Network) Repeated() []Call {
	n.late.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.repeated
}

// FailEntry decides the fate of one entry of an SQS batch.
func (n *Network) FailEntry(action, _, body string) bool {
	kind, _ := n.roll(Call{Link: SQS, Action: action + " entry", Subject: FindUUID([]byte(body))}, []Kind{FailedEntry})
	return kind == FailedEntry
}

func (n *Network) roll(c Call, kinds []Kind) (kind Kind, wait time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	rate := n.rate
	if c.Submits() || c.Voids() || c.Refunds() {
		rate *= 3 // few calls, and the ones that matter most
	}
	if n.down[c.Link] > 0 {
		kind = Outage
	} else if rate > 0 {
		a := attempt{c.Link, c.Action, c.Subject}
		n.attempts[a]++
		if n.dice.Chance(rate, a, n.attempts[a]) {
			roll := n.dice.Roll("kind", a, n.attempts[a])
			kind, wait = kinds[roll%uint64(len(kinds))], time.Duration(roll>>8%uint64(MaxDelay))
		}
	}
	if kind == Duplicate && n.Repeatable != nil && !n.Repeatable(c) {
		kind = DropReply
	}
	if kind == Duplicate && c.Link == Processor {
		n.repeated = append(n.repeated, c)
	}
	if kind != "" {
		n.fired[Name(c.Link, kind)]++
		n.suffered[c.Subject]++
	}
	return kind, wait
}

// Carry takes one call across the network.
func (n *Network) Carry(c Call, next http.RoundTripper) (*http.Response, error) {
	switch kind, wait := n.roll(c, Kinds()); kind {
	case Outage:
		return nil, ErrRefused
	case DropRequest:
		return nil, ErrLost
	case DropReply:
		Discard(c.Send(next))
		return nil, ErrLost
	case Duplicate:
		Discard(c.Send(next))
	case Delay:
		host.Sleep(c.req.Context(), wait)
	case Reorder:
		n.late.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
			defer cancel()
			time.Sleep(wait)
			c.req = c.req.WithContext(ctx)
			Discard(c.Send(next)) //nolint:bodyclose // Discard closes it
		})
		return nil, ErrLost
	case Throttle:
		if c.Link == SQS || c.Link == DynamoDB {
			return c.Answer(http.StatusBadRequest, `{"__type":"ThrottlingException","message":"Rate exceeded"}`), nil
		}
		return c.Answer(http.StatusTooManyRequests, "slow down"), nil
	}
	return c.Send(next)
}

// Discard throws a reply away.
func Discard(resp *http.Response, err error) {
	if err == nil {
		_, _ = ReadReply(resp)
	}
}
