// Package processor is all that the relay knows of a payment processor. An
// adapter beneath it makes no retries and keeps no state: it turns one request
// into the vendor's wire, and the answer into a [Payment] or one of the errors.
package processor

import (
	"context"
	"errors"
	"time"

	"github.com/achrelay/achrelay/monolithapi"
)

// Reader asks, and never moves money.
type Reader interface {
	// Lookup reads every match. A live payment outranks a declined twin, and
	// two live ones are [ErrNeedsPerson]. A miss is [Missing], not an error.
	Lookup(ctx context.Context, q Query) (Payment, error)
	// Report returns all that happened to a merchant's payments in a window,
	// or [ErrIncomplete]. It may return more than the window holds.
	Report(ctx context.Context, merchant string, from, to time.Time) (Report, error)
	// LookBack is the earliest time that a report may start from.
	LookBack(now time.Time) time.Time
	// Ping reports whether the processor answers at all. It uses no credentials.
	Ping(ctx context.Context) error
	// Check tests a merchant's credentials.
	Check(ctx context.Context, merchant string) error
}

// Writer moves money. An error that matches none of this package's means that
// the outcome is unknown.
type Writer interface {
	// Vet makes no call. It returns nil, or why the processor could never take
	// the command.
	Vet(c monolithapi.Command) *Refusal
	// Submit sends a debit or credit under the payment's UUID. A repeat returns
	// the original for as long as the processor remembers it, which may be only
	// a day. A decline is a [Declined] payment, not an error.
	Submit(ctx context.Context, c monolithapi.Command) (Payment, error)
	// Void cancels a payment that Lookup returned. Where a lookup cannot tell
	// that it is too late, Void says so with [ErrTooLate].
	Void(ctx context.Context, p Payment) error
	// Refund pays back in full a payment that Lookup returned. A repeat may
	// pay twice. Nil means that it is done, and [ErrPending] that it is begun.
	Refund(ctx context.Context, p Payment) error
}

// Processor is both halves of an adapter.
type Processor interface {
	Reader
	Writer
}

// Adapters wrap these errors. The first three promise that the call had no
// effect, so a Writer never passes them on from a lookup made after its write.
var (
	// ErrNotSent: the request never reached the processor, or was throttled.
	ErrNotSent = errors.New("not sent")
	// ErrDenied: the merchant's credentials or set-up are at fault.
	ErrDenied = errors.New("denied")
	// ErrRefused: this void or refund was refused. That proves nothing about
	// an earlier copy of it.
	ErrRefused = errors.New("refused")
	// ErrNeedsPerson: the answer is one that no retry will improve. The call
	// may have taken effect.
	ErrNeedsPerson = errors.New("needs a person")
	// ErrUnfinished: the processor broke down part of the way through a Submit,
	// and may finish it at any time. No lookup's miss ever disproves it.
	ErrUnfinished = errors.New("left unfinished")
	// ErrTooLate: the payment is live, and neither this void nor any copy of it
	// can succeed.
	ErrTooLate = errors.New("too late")
	// ErrPending: the refund is taken, and a lookup will show how it ends.
	ErrPending = errors.New("pending")
	// ErrIncomplete: the report's window cannot be read whole.
	ErrIncomplete = errors.New("incomplete report")
)

// CallError marks an error as a processor call's, apart from those of AWS.
type CallError struct {
	Call string
	Err  error
}

func (e *CallError) Error() string { return e.Call + ": " + e.Err.Error() }
func (e *CallError) Unwrap() error { return e.Err }

// Refusal is the code and reason of the event that ends an impossible command.
type Refusal struct{ Code, Reason string }

// The codes that the relay itself gives to a failure.
const (
	CodeInvalid     = "invalid_command"
	CodeUnsupported = "unsupported"
	CodeExpired     = "expired"
	CodeDiscarded   = "discarded"
	CodeNotFunded   = "not_funded"
)

// Query names a payment. The fields after Merchant are set when known.
type Query struct {
	// PaymentID is empty to ask whose payment Ref is. One that carries no UUID
	// is then [Missing].
	PaymentID string
	// Merchant may be as partial as a webhook gives it.
	Merchant string
	Ref      string
	Account  string
	// Since is a time before the payment was first sent.
	Since time.Time
}

// Report is what a window of the processor's record holds about payments that
// carry a UUID.
type Report struct {
	// Facts are oldest first. Returns and recoveries have no Sequence unless
	// the processor numbers them itself.
	Facts []monolithapi.Event
	// Unclear lists rows that only a lookup can explain: a decline, say, may
	// be the twin of a live payment.
	Unclear []Mention
}

// Mention is a report row that names a payment but proves no fact.
type Mention struct {
	PaymentID string
	// Row is the same each time that the row is read.
	Row string
}
