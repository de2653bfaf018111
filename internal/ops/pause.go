package ops

import (
	"context"

	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
)

// The workers, by the names that operators use.
const (
	Submission = "submission"
	Settlement = "settlement"
)

var queueOf = map[string]resources.Queue{Submission: resources.Commands, Settlement: resources.Events}

// Target is what a pause stops: a worker or a merchant, and not both.
type Target struct {
	Worker   string `json:"worker,omitempty"`
	Merchant string `json:"merchant,omitempty"`
}

func (t Target) String() string {
	if t.Merchant != "" {
		return "merchant " + t.Merchant
	}
	return t.Worker
}

// Pause makes work wait in the table. Webhooks and commands are still taken.
// It reports false if the target was already paused.
func (o *Operator) Pause(ctx context.Context, t Target, reason string) (changed bool, err error) {
	return o.setPaused(ctx, t, true, o.entry("paused "+t.String(), reason))
}

// Resume ends a pause, and gives a held merchant its next try at once. It
// reports false if nothing was stopped.
func (o *Operator) Resume(ctx context.Context, t Target, reason string) (changed bool, err error) {
	return o.setPaused(ctx, t, false, o.entry("resumed "+t.String(), reason))
}

func (o *Operator) setPaused(ctx context.Context, t Target, paused bool, note store.Entry) (changed bool, err error) {
	if note.Detail != "" {
		if err := checkWords("the reason", note.Detail); err != nil {
			return false, err
		}
	}
	switch q, isWorker := queueOf[t.Worker]; {
	case isWorker && t.Merchant == "":
		changed, err = o.pauseQueue(ctx, q, paused, note)
	case t.Worker == "" && t.Merchant != "":
		changed, err = o.pauseMerchant(ctx, t.Merchant, paused)
	default:
		err = Refuse("name one thing: %s, %s or a merchant", Submission, Settlement)
	}
	if err != nil || !changed {
		return false, err
	}
	return true, o.record(ctx, note.What, note.Detail)
}

func (o *Operator) pauseQueue(ctx context.Context, q resources.Queue, paused bool, note store.Entry) (changed bool, err error) {
	note.Detail = redact.Text(note.Detail)
	_, err = o.store.ChangeControl(ctx, func(c *store.Control) bool {
		changed = c.IsPaused(q) != paused
		delete(c.Paused, q)
		if paused {
			c.Paused[q] = note
		}
		return changed
	})
	return changed, err
}

func (o *Operator) pauseMerchant(ctx context.Context, id string, paused bool) (changed bool, err error) {
	if _, err := o.Merchant(ctx, id); err != nil {
		return false, err
	}
	_, err = o.store.ChangeMerchant(ctx, id, func(m *store.Merchant) bool {
		changed, m.Paused = m.Paused != paused, paused
		if !paused && m.Held() {
			// The report makes the try, if no payment is waiting to.
			changed, m.Hold.Until, m.ReportDue = true, o.Now(), o.Now()
		}
		return changed
	})
	return changed, err
}
