package drill

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/simulator"
)

const (
	maxStories = 3
	// enoughForEveryFault is the fewest payments with which a kind of fault
	// that never fires means a broken drill, and not bad luck.
	enoughForEveryFault = 500
)

// Story is all that the relay recorded of one payment.
type Story struct {
	PaymentID string       `json:"payment_id"`
	Timeline  ops.Timeline `json:"timeline"`
}

func (r *run) judge(ctx context.Context, unrest error) (*Result, error) {
	r.fleet.stop() // so that the evidence holds still
	r.witness.mu.Lock()
	defer r.witness.mu.Unlock()
	evidence, err := r.gather(ctx)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Seed: r.Seed, Report: audit.Check(evidence), Faults: r.network.Fired(),
		Events: len(evidence.Deliveries), Webhooks: r.witness.webhooks, Duplicates: r.witness.webhooks - len(evidence.Replies),
	}
	maps.Copy(result.Faults, r.fleet.struck())
	if r.Stripe != nil && r.Scenario == Faults {
		for name, n := range r.Stripe.Mishaps() {
			result.Faults["stripe: "+name] = n
		}
	}
	if err := r.Monolith.Verify(ctx); err != nil {
		result.Add(audit.Adrift, "", "the ledger breaks its own rules: %v", err)
	}
	if unrest != nil {
		result.Add(audit.Lost, faults.FindUUID([]byte(unrest.Error())), "%v", unrest)
	}
	for _, name := range r.plannedFaults() {
		if result.Faults[name] == 0 {
			result.Add(audit.Unsound, "", "the fault %q was planned and never fired", name)
		}
	}
	for _, id := range r.worthTelling(result.Report, evidence) {
		items, err := r.Store.Story(ctx, id)
		if err != nil {
			return nil, err
		}
		result.Stories = append(result.Stories, Story{id, ops.TimelineOf(items)})
	}
	return result, nil
}

func (r *run) plannedFaults() []string {
	if r.Scenario != Faults {
		return nil
	}
	planned := slices.Collect(maps.Keys(r.fleet.disruptions()))
	if r.Payments >= enoughForEveryFault {
		planned = append(planned, faults.Name(faults.SQS, faults.FailedEntry))
		for _, link := range faults.Links() {
			for _, kind := range append(faults.Kinds(), faults.Outage) {
				planned = append(planned, faults.Name(link, kind))
			}
		}
	}
	return planned
}

func (r *run) worthTelling(report *audit.Report, e audit.Evidence) (ids []string) {
	for _, f := range report.Findings {
		if f.Payment != "" && !slices.Contains(ids, f.Payment) && len(ids) < maxStories {
			ids = append(ids, f.Payment)
		}
	}
	if len(ids) > 0 || r.Scenario == Faults {
		return ids
	}
	// The payment with the most facts, and of those the most duplicates.
	interest := map[string]int{}
	for id, entry := range e.Ledger {
		interest[id] = 100 * len(entry.Facts)
	}
	for fact, replies := range e.Replies {
		interest[fact.Payment] += len(replies) - 1
	}
	return []string{slices.MaxFunc(slices.Sorted(maps.Keys(interest)), func(a, b string) int { return interest[a] - interest[b] })}
}

func (r *run) gather(ctx context.Context) (audit.Evidence, error) {
	// A struck process can cost any payment one more delivery.
	strikes := 0
	for _, n := range r.fleet.struck() {
		strikes += n
	}
	e := audit.Evidence{
		Commands: r.traffic.commands, Replies: r.witness.replies, Deliveries: r.witness.deliveries,
		Excuses: func(id string) int { return min(strikes, 3) + r.network.Suffered(strings.TrimPrefix(id, pushedPrefix)) },
		Ledger:  map[string]audit.Entry{}, Parked: map[audit.Parking]bool{}, MustPark: r.traffic.planted, MayPark: map[audit.Parking]bool{},
	}
	for _, p := range r.payments {
		// A refund whose request may have been lost is never repeated.
		e.MayPark[audit.Parking{Payment: p.id, Cause: "in_doubt"}] = p.script == refund && r.Scenario == Faults
	}
	for key, err := range r.Store.Parked(ctx, "") {
		if err != nil {
			return e, err
		}
		it, err := r.Store.Get(ctx, key)
		if err != nil {
			return e, err
		}
		e.Parked[audit.Parking{Payment: key.Payment, Cause: string(it.Cause)}] = true
	}
	payments, err := r.Monolith.Payments(ctx)
	if err != nil {
		return e, err
	}
	for _, p := range payments {
		entry := audit.Entry{Merchant: p.Merchant, State: p.State, ReturnCode: p.ReturnCode, NetCents: p.NetCents}
		for _, id := range p.Facts {
			entry.Facts = append(entry.Facts, strings.TrimPrefix(id, p.ID+":"))
		}
		e.Ledger[p.ID] = entry
	}
	e.Processor, err = r.books(ctx)
	return e, err
}

// books are the processor's and the provider's, less the calls that were the
// network's doing.
func (r *run) books(ctx context.Context) (map[string]audit.Book, error) {
	repeated := r.network.Repeated()
	books := r.traffic.byHand
	add := func(from map[string]simulator.Book, pushed bool) {
		for id, b := range from {
			books[id] = audit.Book{
				Merchant: b.Merchant, Status: b.Status, ReturnCode: b.ReturnCode, AmountCents: b.AmountCents, NetCents: b.NetCents,
				Notices: b.Notices, Taken: b.Live, Refunds: b.Refunds, SubmitCalls: b.SubmitCalls, RefundCalls: b.RefundCalls, Pushed: pushed,
			}
		}
	}
	add(r.Simulator.Books(), false)
	add(r.traffic.provider.Books(), true)
	for _, c := range repeated {
		if !c.Submits() && !c.Refunds() {
			continue
		}
		ids := []string{c.Subject}
		if _, byID := books[c.Subject]; !byID {
			var err error
			if ids, err = r.Store.PaymentsByRef(ctx, c.Subject); err != nil {
				return nil, err
			}
		}
		for _, id := range ids {
			book := books[id]
			if c.Submits() {
				book.SubmitCalls--
			} else {
				book.RefundCalls--
			}
			books[id] = book
		}
	}
	return books, nil
}
