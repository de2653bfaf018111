package processor

import (
	"context"
	"time"
)

// Depositor is a processor that can say what made up each bank deposit. Not
// every one can. Each method is one call, and neither moves money.
type Depositor interface {
	// Batches lists a merchant's batches from one calendar day to another, both
	// included. The days are the processor's, whatever the zone of from and to.
	Batches(ctx context.Context, merchant string, from, to time.Time) ([]Batch, error)
	Lines(ctx context.Context, merchant, batchID string) ([]Line, error)
}

// Batch is one movement of money to or from a merchant's bank account.
type Batch struct {
	ID string `json:"batch_id"`
	// Date is the effective date, as YYYY-MM-DD.
	Date string `json:"effective_date"`
	// Status is in the processor's words. Troubled says that it needs a person.
	Status      string `json:"status"`
	Troubled    bool   `json:"-"`
	Description string `json:"description,omitempty"`
	// AmountCents is negative where money left the account.
	AmountCents int64 `json:"amount_cents"`
}

// LineKind is what a line of a batch is for.
type LineKind string

const (
	PaymentLine    LineKind = "payment"
	ReturnLine     LineKind = "return"
	RefundLine     LineKind = "refund" // or a credit
	FeeLine        LineKind = "fee"
	AdjustmentLine LineKind = "adjustment" // or anything else
)

// Line is one part of a batch.
type Line struct {
	Kind LineKind `json:"kind"`
	// AmountCents is negative where money left the account.
	AmountCents int64 `json:"amount_cents"`
	// PaymentID is set where the line's transaction carries a UUID.
	PaymentID string `json:"payment_id,omitempty"`
	Ref       string `json:"processor_ref,omitempty"`
	Reason    string `json:"reason,omitempty"`
	// Made is when the line's transaction was made, if it has one.
	Made time.Time `json:"-"`
}
