package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
)

// Result is what an action did. After an error it is what had been done by then.
type Result struct {
	Changed int    `json:"changed"`
	Skipped []Skip `json:"skipped"`
}

// Skip is an item that an action left alone.
type Skip struct {
	store.Key
	Reason string `json:"reason"`
}

// Progress hears how much of some long work is done. It may be nil.
type Progress func(done, total int)

func (p Progress) tell(done, total int) {
	if p != nil {
		p(done, total)
	}
}

// Retry sends parked work through every check again. It never clears a doubt.
func (o *Operator) Retry(ctx context.Context, s Selection, progress Progress) (Result, error) {
	return o.mend(ctx, s, o.entry("retried", ""), progress, func(it *store.Item) error {
		err := checkRetry(it)
		if err == nil {
			it.Reopen(o.Now())
		}
		return err
	})
}

func checkRetry(it *store.Item) error {
	if it.State != store.Parked {
		return Refuse("it is %s, not parked", it.State)
	}
	return nil
}

// Discard closes work and keeps its record. A command goes back to the
// submission worker, which ends it in a true event and moves no money.
func (o *Operator) Discard(ctx context.Context, s Selection, reason string, progress Progress) (Result, error) {
	if err := checkWords("the reason", reason); err != nil {
		return Result{}, err
	}
	return o.mend(ctx, s, o.entry("discarded", reason), progress, func(it *store.Item) error {
		if err := checkDiscard(it); err != nil {
			return err
		}
		if it.Command != nil || it.Queue == resources.Commands && it.Cause == store.DeadLetter {
			it.Abandon = true
			it.Reopen(o.Now())
		} else {
			it.State = store.Discarded
		}
		return nil
	})
}

func checkDiscard(it *store.Item) error {
	switch {
	case it.Command == nil || it.State != store.Pending && it.State != store.Parked:
		return checkRetry(it)
	case it.Journal.InDoubt():
		return Refuse("the processor may have it: resolve the doubt first")
	case it.Journal.Outcome != nil:
		return Refuse("its outcome is known, and the monolith must be told")
	case it.Abandon && it.State == store.Pending:
		return Refuse("it is already being discarded")
	}
	return nil
}

// batchesAtOnce keeps a bulk action near the 1,000 writes a second that the
// parked index's one partition takes, at 5 ms a call.
const batchesAtOnce = 16

// mend edits each item, notes who did, and queues those that are then pending.
// An edit that refuses must leave its item as it was.
func (o *Operator) mend(ctx context.Context, s Selection, note store.Entry, progress Progress, edit func(*store.Item) error) (Result, error) {
	result := Result{Skipped: []Skip{}}
	var mu sync.Mutex
	batches, batchCtx := errgroup.WithContext(ctx)
	batches.SetLimit(batchesAtOnce)
	for batch := range slices.Chunk(s.Keys, queue.MaxBatch) {
		batches.Go(func() error {
			var changed []*store.Item
			defer func() { o.send(batchCtx, changed) }()
			for _, key := range batch {
				it, err := o.change(batchCtx, key, s, note, edit)
				if err != nil && !errors.Is(err, ErrRefused) {
					return err
				}
				mu.Lock()
				if err != nil {
					result.Skipped = append(result.Skipped, Skip{key, err.Error()})
				} else {
					changed, result.Changed = append(changed, it), result.Changed+1
				}
				progress.tell(result.Changed+len(result.Skipped), len(s.Keys))
				mu.Unlock()
			}
			return nil
		})
	}
	err := batches.Wait()
	switch {
	case len(s.Keys) == 1 && len(result.Skipped) == 1:
		skip := result.Skipped[0]
		return result, Refuse("%s of %s was not %s: %s", skip.Name, skip.Payment, note.What, skip.Reason)
	case result.Changed == 0:
		return result, err
	case len(s.Keys) == 1:
		return result, o.record(ctx, fmt.Sprintf("%s %s of %s", note.What, s.Keys[0].Name, s.Keys[0].Payment), note.Detail)
	}
	return result, errors.Join(err, o.record(ctx, note.What+" "+Several(result.Changed, "item"), note.Detail))
}

func (o *Operator) change(ctx context.Context, key store.Key, s Selection, note store.Entry, edit func(*store.Item) error) (*store.Item, error) {
	refusal := Refuse("there is no such item")
	it, err := o.store.Change(ctx, key, func(it *store.Item) bool {
		if !s.ParkedBy.IsZero() && it.ParkedAt.After(s.ParkedBy) {
			refusal = Refuse("it was parked after this was asked for")
		} else if refusal = edit(it); refusal == nil {
			note.At = o.Now()
			it.Note(note)
		}
		return refusal == nil
	})
	if err != nil {
		return nil, err
	}
	return it, refusal
}

// send only spares the wait for the sweeper, so it drops its errors. Each item
// has a new due time, which SQS takes as a new message.
func (o *Operator) send(ctx context.Context, items []*store.Item) {
	due := map[resources.Queue][]store.Dated{}
	for _, it := range items {
		if it.State == store.Pending {
			due[it.Queue] = append(due[it.Queue], store.Dated{Key: it.Key, At: it.Due})
		}
	}
	for name, batch := range due {
		sent, _ := o.queues[name].Resend(ctx, batch)
		for _, d := range sent {
			_ = o.store.MarkSwept(ctx, d)
		}
	}
}
