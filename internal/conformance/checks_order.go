package conformance

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	api "github.com/achrelay/achrelay/monolithapi"
)

// stories are payments' lives, each in the order it happened. Between them
// they hold every event type and reach every line of the rule.
var stories = [][]api.Event{
	{held, rejected},
	{settled, voided},
	{submitted, settled, returned},
	{held, submitted, voided},
	{held, voidFailed, settled},
	{settled, refunded, returned},
	{settled, refundFailed, accountChanged},
	{recovered, returnedAgain, recoveredAgain},
	{settled, returned, recovered, returnedAgain},
}

func (p *probe) everyOrder(ctx context.Context) error {
	var orders [][]api.Event
	for _, story := range stories {
		orders = append(orders, permutations(backdated(story))...)
	}
	// Failures keep their place, so that the same short one is shown each run.
	failures := make([]error, len(orders))
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, order := range orders {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			failures[i] = p.withPayment(ctx, func(pay *payment) error { return pay.tell(ctx, fixRule, order...) })
			return failures[i]
		})
	}
	_ = group.Wait()
	return cmp.Or(failures...)
}

// backdated gives later facts earlier times, to expose ordering by occurred_at.
func backdated(story []api.Event) []api.Event {
	story = slices.Clone(story)
	for i := range story {
		story[i].OccurredAt = time.Now().UTC().Truncate(time.Second).Add(-time.Duration(i) * time.Hour)
	}
	return story
}

func permutations(facts []api.Event) [][]api.Event {
	if len(facts) < 2 {
		return [][]api.Event{facts}
	}
	var all [][]api.Event
	for i, first := range facts {
		for _, rest := range permutations(slices.Concat(facts[:i], facts[i+1:])) {
			all = append(all, append([]api.Event{first}, rest...))
		}
	}
	return all
}

func (p *probe) concurrentRepeats(ctx context.Context) error {
	return p.race(ctx, slices.Repeat([]api.Event{settled}, 6),
		"Looking for the event_id and then inserting it is a race. Lock the payment's row first, and put a unique index on event_id.")
}

func (p *probe) concurrentFacts(ctx context.Context) error {
	return p.race(ctx, []api.Event{submitted, settled, refunded, returned},
		"Lock the payment's row (SELECT ... FOR UPDATE) before reading its facts and its ledger, and hold the lock until the commit.")
}

// race sends facts at the same moment. A race is lost only by chance, and some
// orders hide the loss, so it is run on several payments, in a new order each.
func (p *probe) race(ctx context.Context, facts []api.Event, fix string) error {
	const rounds = 12
	for round := range rounds {
		turn := round % len(facts)
		order := slices.Concat(facts[turn:], facts[:turn])
		if err := p.withPayment(ctx, func(pay *payment) error { return pay.tellAtOnce(ctx, order, fix) }); err != nil {
			return err
		}
	}
	return nil
}

func (pay *payment) tellAtOnce(ctx context.Context, facts []api.Event, fix string) error {
	exchanges := make([]exchange, len(facts))
	var labels []string
	var senders sync.WaitGroup
	start := make(chan struct{})
	for i, fact := range facts {
		e := pay.event(fact)
		pay.facts, labels = append(pay.facts, e), append(labels, pay.label(e))
		r := pay.probe.event(e)
		r.note = "at the same moment as other events for this payment"
		senders.Go(func() {
			<-start
			exchanges[i] = pay.probe.send(ctx, r)
		})
	}
	close(start)
	senders.Wait()
	for _, x := range exchanges {
		// The loser of a race may fail safely, since the relay tries again.
		if x.status == http.StatusConflict || x.status >= http.StatusInternalServerError {
			x = pay.probe.send(ctx, x.request)
		}
		if err := x.expect(http.StatusOK, fix); err != nil {
			return err
		}
	}
	return pay.verify(ctx, strings.Join(labels, " + ")+", all at once", fix)
}
