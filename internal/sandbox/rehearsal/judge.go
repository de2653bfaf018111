package rehearsal

import (
	"context"
	"fmt"
	"strings"

	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/host"
)

// awaitRelaysBookings holds off the rollback, which restarts the old job, until
// the relay has booked settlements and returns of payments that it never sent.
func (r *run) awaitRelaysBookings(ctx context.Context) error {
	for host.Sleep(ctx, day) {
		if err := r.countBookedByRelay(ctx); err != nil || r.result.BookedByRelay["settled"] > 0 && r.result.BookedByRelay["returned"] > 0 {
			return err
		}
	}
	return fmt.Errorf("of the old path's payments the relay booked only %v: %w", r.result.BookedByRelay, ctx.Err())
}

func (r *run) countBookedByRelay(ctx context.Context) error {
	clear(r.result.BookedByRelay)
	payments, err := r.Monolith.Payments(ctx)
	r.old.mu.Lock()
	defer r.old.mu.Unlock()
	for _, p := range payments {
		for _, id := range p.Facts {
			_, submitted := r.old.debits[p.ID]
			if _, booked := r.old.booked[id]; submitted && !booked {
				r.result.BookedByRelay[strings.Split(id, ":")[1]]++
			}
		}
	}
	return err
}

func (r *run) judge(ctx context.Context) (*Result, error) {
	e := audit.Evidence{Commands: r.commands, Processor: map[string]audit.Book{}, Ledger: map[string]audit.Entry{}, Parked: map[audit.Parking]bool{}}
	for id, b := range r.Simulator.Books() {
		e.Processor[id] = audit.Book{
			Merchant: b.Merchant, Status: b.Status, ReturnCode: b.ReturnCode, Notices: b.Notices, AmountCents: b.AmountCents, NetCents: b.NetCents,
			Taken: b.Live, Refunds: b.Refunds, SubmitCalls: b.SubmitCalls, RefundCalls: b.RefundCalls,
		}
	}
	for key, err := range r.Store.Parked(ctx, "") {
		if err != nil {
			return nil, err
		}
		e.Parked[audit.Parking{Payment: key.Payment, Cause: key.Name}] = true
	}
	payments, err := r.Monolith.Payments(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range payments {
		facts := strings.Fields(strings.ReplaceAll(strings.Join(p.Facts, " "), p.ID+":", ""))
		e.Ledger[p.ID] = audit.Entry{Merchant: p.Merchant, State: p.State, ReturnCode: p.ReturnCode, NetCents: p.NetCents, Facts: facts}
	}
	r.result.Report, r.result.Export = audit.Check(e), r.old.export
	if err := r.Monolith.Verify(ctx); err != nil {
		r.result.Add(audit.Adrift, "", "the ledger breaks its own rules: %v", err)
	}
	return &r.result, nil
}
