// Package inbox is the one door for whatever the relay learns about a payment,
// be it from a reply, a webhook or a report. It stores, then queues. Once an
// item is stored it cannot be lost: if the send fails, the sweeper makes it.
package inbox

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Inbox accepts events and hints.
type Inbox struct {
	host   *host.Host
	store  *store.Store
	events *queue.Queue
}

// New checks that the events queue is set.
func New(h *host.Host, s *store.Store) (*Inbox, error) {
	events, err := queue.New(h, resources.Events)
	return &Inbox{host: h, store: s, events: events}, err
}

// Event wraps a fact for [Inbox.Accept].
func (in *Inbox) Event(source string, e monolithapi.Event) *store.Item {
	e.EventID, e.Reason = e.ID(), redact.Text(e.Reason)
	if e.OccurredAt.IsZero() {
		e.OccurredAt = in.host.Now()
	}
	e.OccurredAt = e.OccurredAt.UTC()
	it := in.item(source, store.EventKey(e), e.EventID)
	it.Event = &e
	return it
}

// Hint wraps a reason to look a payment up. Hints with the same occasion, such
// as a webhook's body, are one hint.
func (in *Inbox) Hint(source, payment string, occasion []byte, hint store.Hint) *store.Item {
	key := store.ContentKey(payment, "hint", occasion)
	it := in.item(source, key, key.Payment+":"+key.Name)
	it.Hint = &hint
	return it
}

// Unreadable wraps a body that is to be parked as it came.
func (in *Inbox) Unreadable(source string, body []byte, why error) *store.Item {
	key := store.BodyKey("", store.Unreadable, body)
	it := in.item(source, key, key.Payment)
	it.ParkBody(store.Unreadable, body, why.Error())
	return it
}

func (in *Inbox) item(source string, key store.Key, id string) *store.Item {
	it := in.store.NewItem(resources.Events, source, key)
	it.Reply = `{"status":"accepted","event_id":"` + id + `"}` // ids need no escaping
	return it
}

// Accept stores and queues an item, and returns it as stored. For a duplicate
// that is the original, with the original's reply.
func (in *Inbox) Accept(ctx context.Context, it *store.Item) (*store.Item, error) {
	stored, err := in.store.Create(ctx, it)
	if err != nil {
		return nil, fmt.Errorf("store %s of %s: %w", it.Name, it.Payment, err)
	}
	if stored != it {
		in.host.Metrics.Add(resources.Duplicates, 1)
		if err := in.parkConflict(ctx, stored, it); err != nil {
			return nil, err
		}
	}
	// That the item exists does not mean that it was queued. It was if the
	// sweeper or a worker has touched it.
	if stored.State == store.Pending && !stored.Swept && len(stored.History) == 0 {
		if err := in.events.Send(ctx, stored.Key); err != nil {
			return nil, fmt.Errorf("queue %s of %s: %w", it.Name, it.Payment, err)
		}
	}
	return stored, nil
}

// conflicts reports whether two copies of a fact disagree on its amount. Any
// other difference is detail.
func conflicts(a, b *monolithapi.Event) bool {
	return a != nil && b != nil && a.AmountCents != 0 && b.AmountCents != 0 && a.AmountCents != b.AmountCents
}

func (in *Inbox) parkConflict(ctx context.Context, stored, copied *store.Item) error {
	if !conflicts(stored.Event, copied.Event) {
		return nil
	}
	e := copied.Event
	detail := fmt.Sprintf("%s came for %s, and again for %s", e.Type, money.Dollars(stored.Event.AmountCents), money.Dollars(e.AmountCents))
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	// Named by the disagreement alone, since a copy's time may differ.
	key := store.ContentKey(e.PaymentID, string(store.Conflict), []byte(e.EventID+detail))
	conflict := in.store.NewItem(resources.Events, copied.Source, key)
	conflict.ParkBody(store.Conflict, body, detail)
	_, err = in.store.Create(ctx, conflict)
	return err
}
