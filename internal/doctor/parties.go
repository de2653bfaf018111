package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
	"github.com/achrelay/achrelay/workers/settlement"
)

const (
	mendWorker = "If it has no task, read the service's events and its log. If it is paused, run `achrelay resume`. " +
		"If it is stopped, mend the cause: it starts again by itself."
	mendMonolith = "The monolith must answer a signed ping at POST " + monolithapi.EventsPath + ". Check its URL, that it has the " +
		"same secret, and that it admits the settlement worker. `achrelay check-monolith` tests the endpoint."
)

func (d *doctor) partyChecks() []check {
	checks := []check{
		{"submission worker", mendWorker, d.worker(resources.Commands)},
		{"settlement worker", mendWorker, d.worker(resources.Events)},
	}
	if d.deployed() {
		// Only the workers have the private network and the allow-listed address.
		return append(checks, check{"monolith's ping", mendMonolith, d.pingThroughRelay})
	}
	return append(checks,
		check{"processor's ping", "Check the processor's URL, and that this machine can reach it.", d.pingProcessor},
		check{"monolith's ping", mendMonolith, d.pingMonolith})
}

func (d *doctor) worker(q resources.Queue) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		running, err := d.running(ctx, q)
		return fmt.Sprintf("%d running", running), err
	}
}

// running counts a queue's workers, and says why if they cannot work.
func (d *doctor) running(ctx context.Context, q resources.Queue) (int, error) {
	control, err := d.store.Control(ctx)
	if err != nil {
		return 0, err
	}
	if control.IsPaused(q) {
		return 0, fmt.Errorf("paused by %s", control.Paused[q].By)
	}
	beats, err := d.store.Workers(ctx)
	if err != nil {
		return 0, err
	}
	beats = slices.DeleteFunc(beats, func(b store.Heartbeat) bool { return b.Queue != q })
	if len(beats) == 0 {
		return 0, fmt.Errorf("no worker reads the %s queue", q)
	}
	for _, beat := range beats {
		if beat.Stopped != "" {
			return 0, fmt.Errorf("stopped: %s", beat.Stopped)
		}
	}
	return len(beats), nil
}

func (d *doctor) pingProcessor(ctx context.Context) (string, error) {
	processor, _, err := adapters.Open(ctx, d.host)
	if err != nil {
		return "", err
	}
	return "answered", processor.Ping(ctx)
}

func (d *doctor) pingMonolith(ctx context.Context) (string, error) {
	monolith, _, err := settlement.Monolith(ctx, d.host)
	if err != nil {
		return "", err
	}
	return "answered", monolith.Ping(ctx)
}

// pingThroughRelay has the settlement worker deliver the ping, as it does any event.
func (d *doctor) pingThroughRelay(ctx context.Context) (string, error) {
	in, err := inbox.New(d.host, d.store)
	if err != nil {
		return "", err
	}
	id := "ping:" + uuid.NewString()
	it := d.store.NewItem(resources.Events, "doctor", store.ContentKey("", "ping", []byte(id)))
	it.Event = &monolithapi.Event{EventID: id, Type: monolithapi.Ping, OccurredAt: it.Created}
	defer d.withdraw(ctx, it.Key)
	if _, err := in.Accept(ctx, it); err != nil {
		return "", err
	}
	return "answered the settlement worker", await(ctx, func() error {
		stored, err := d.store.Get(ctx, it.Key)
		if err != nil || stored != nil && stored.State == store.Done {
			return err
		}
		if _, err := d.running(ctx, resources.Events); err != nil {
			return err
		}
		return fmt.Errorf("%w: the ping %s", errWaiting, standing(stored))
	})
}

// withdraw closes an event of the doctor's own that was not delivered, which
// would otherwise end on the parked list. If that fails, it does end there.
func (d *doctor) withdraw(ctx context.Context, key store.Key) {
	_, _ = d.store.Change(context.WithoutCancel(ctx), key, func(it *store.Item) bool {
		if it.State == store.Done {
			return false
		}
		it.State = store.Discarded
		it.Note(store.Entry{At: d.host.Now(), What: "discarded", Detail: "it was only a check", By: "achrelay doctor"})
		return true
	})
}

// standing says how far an item has got.
func standing(it *store.Item) string {
	switch {
	case it == nil:
		return "has not reached the table"
	case len(it.History) == 0:
		return "has not been taken by a worker"
	}
	last := it.History[len(it.History)-1]
	return fmt.Sprintf("is %s (%s %s)", it.State, last.What, last.Detail)
}
