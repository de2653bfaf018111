package ops

import (
	"time"

	"github.com/achrelay/achrelay/internal/store"
)

// Work is all of an item that may be shown. A body can hold a payer's name or
// bank numbers, so only its size is here.
type Work struct {
	store.Key
	Subject     string      `json:"subject"`
	State       store.State `json:"state"`
	Created     time.Time   `json:"created"`
	Merchant    string      `json:"merchant,omitempty"`
	AmountCents int64       `json:"amount_cents,omitempty"`
	BodyBytes   int         `json:"body_bytes,omitempty"`
	Duplicates  int         `json:"duplicates,omitempty"`
	InDoubt     bool        `json:"in_doubt,omitempty"`

	// Detail is why it is parked, or why it was last put off.
	Detail   string      `json:"detail,omitempty"`
	Cause    store.Cause `json:"cause,omitempty"`
	Fault    string      `json:"fault,omitempty"`
	NextStep string      `json:"next_step,omitempty"`
	ParkedAt time.Time   `json:"parked_at,omitzero"`
	NextTry  time.Time   `json:"next_try,omitzero"`

	CanRetry   bool `json:"can_retry"`
	CanDiscard bool `json:"can_discard"`
	CanResolve bool `json:"can_resolve"`
}

func workOf(it *store.Item) Work {
	w := Work{
		Key: it.Key, Subject: subject(it), State: it.State, Created: it.Created,
		BodyBytes: len(it.Raw), Duplicates: it.Copies, InDoubt: it.Journal.InDoubt(),
		CanRetry: checkRetry(it) == nil, CanDiscard: checkDiscard(it) == nil, CanResolve: checkResolve(it) == nil,
	}
	switch {
	case it.Command != nil:
		w.Merchant, w.AmountCents = it.Command.Merchant, it.Command.AmountCents
	case it.Event != nil:
		w.Merchant, w.AmountCents = it.Event.Merchant, it.Event.AmountCents
	case it.Hint != nil:
		w.Merchant = it.Hint.Merchant
	}
	switch n := len(it.History); {
	case it.State == store.Parked:
		advice, _ := AdviceFor(it.Cause) // a later release's cause has none
		w.Cause, w.Detail, w.ParkedAt, w.Fault, w.NextStep = it.Cause, it.Detail, it.ParkedAt, advice.Fault, advice.NextStep
	case it.State == store.Pending && n > 0 && it.History[n-1].What == "put off":
		w.Detail = it.History[n-1].Detail
		if it.Due.Sub(it.History[n-1].At) < 24*time.Hour { // else it has been swept onto its queue
			w.NextTry = it.Due
		}
	}
	return w
}

// Open reports whether the work is unfinished.
func (w Work) Open() bool { return w.State == store.Pending || w.State == store.Parked }
