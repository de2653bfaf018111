// Package deposits ties each bank deposit to the relay's payments, and flags
// what a bookkeeper should look at. It writes nothing.
package deposits

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/store"
)

// Statement is a merchant's deposits over some days, oldest first.
type Statement struct {
	Merchant   string    `json:"merchant"`
	Name       string    `json:"name,omitempty"`
	Trust      bool      `json:"trust"`
	From       string    `json:"from"`
	To         string    `json:"to"`
	Deposits   []Deposit `json:"batches"`
	TotalCents int64     `json:"total_cents"`
	// Flagged counts the flags of every batch and line.
	Flagged int `json:"flagged"`
}

// Deposit is a batch with its lines.
type Deposit struct {
	processor.Batch
	Lines []Line `json:"lines"`
	Flags []Flag `json:"flags"`
}

// Line is a processor's line, with the payment that it is for.
type Line struct {
	processor.Line
	// Inferred says that PaymentID rests on a refund's amount and time alone.
	Inferred bool   `json:"inferred,omitempty"`
	Flags    []Flag `json:"flags"`
}

// Flag is something odd.
type Flag struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// The codes of flags.
const (
	DoesNotSum    = "does_not_sum"
	BadStatus     = "bad_status"
	UnknownLine   = "unknown_line"
	AmountDiffers = "amount_differs"
	FeeFromTrust  = "fee_from_trust"
)

// Reader reads statements.
type Reader struct {
	// Progress, if set, hears how many batches have been read.
	Progress func(done, total int)

	processor processor.Depositor
	store     *store.Store
}

// Open returns [errors.ErrUnsupported] if the stage's processor lists no deposits.
func Open(ctx context.Context, h *host.Host) (Reader, error) {
	depositor, err := adapters.OpenDeposits(ctx, h)
	return Reader{processor: depositor, store: store.New(h)}, err
}

// Read makes one call to the processor at a time: the reconciler may have the
// other four of the five that the vendor allows.
func (r Reader) Read(ctx context.Context, merchant string, from, to time.Time) (*Statement, error) {
	s := &Statement{Merchant: merchant, From: from.Format(time.DateOnly), To: to.Format(time.DateOnly), Deposits: []Deposit{}}
	m, err := r.store.Merchant(ctx, merchant)
	if err != nil {
		return nil, err
	} else if m != nil {
		s.Name, s.Trust = m.Name, m.Trust
	}
	batches, err := r.processor.Batches(ctx, merchant, from, to)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(batches, func(a, b processor.Batch) int { return cmp.Compare(a.Date, b.Date) })
	var all []*Line
	for i, batch := range batches {
		lines, err := r.processor.Lines(ctx, merchant, batch.ID)
		if err != nil {
			return nil, fmt.Errorf("batch %s of %s: %w", batch.ID, batch.Date, err)
		}
		d := examine(batch, lines, s.Trust)
		for i := range d.Lines {
			all = append(all, &d.Lines[i])
		}
		s.Deposits, s.TotalCents, s.Flagged = append(s.Deposits, d), s.TotalCents+d.AmountCents, s.Flagged+len(d.Flags)
		if r.Progress != nil {
			r.Progress(i+1, len(batches))
		}
	}
	if err := r.match(ctx, merchant, all); err != nil {
		return nil, err
	}
	for _, line := range all {
		s.Flagged += len(line.Flags)
	}
	return s, nil
}

// examine flags what a batch shows by itself.
func examine(batch processor.Batch, lines []processor.Line, trust bool) Deposit {
	d := Deposit{Batch: batch, Lines: make([]Line, len(lines)), Flags: []Flag{}}
	var sum int64
	for i, line := range lines {
		d.Lines[i], sum = Line{Line: line, Flags: []Flag{}}, sum+line.AmountCents
		if trust && line.Kind == processor.FeeLine && line.AmountCents < 0 {
			d.Lines[i].flag(FeeFromTrust, "a fee was taken from a trust account")
		}
	}
	if sum != batch.AmountCents {
		d.Flags = append(d.Flags, Flag{DoesNotSum, fmt.Sprintf("the lines sum to %s, which leaves %s unexplained",
			money.Dollars(sum), money.Dollars(batch.AmountCents-sum))})
	}
	if batch.Troubled {
		d.Flags = append(d.Flags, Flag{BadStatus, fmt.Sprintf("the batch's status is %s, so the bank may not show it", batch.Status)})
	}
	return d
}

func (l *Line) flag(code, detail string) { l.Flags = append(l.Flags, Flag{code, detail}) }
