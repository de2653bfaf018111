package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// Verdict is what the vendor says of a call that is in doubt.
type Verdict struct {
	// Arrived needs the processor's reference.
	Arrived bool
	Ref     string
	// Discard ends a command that never arrived, which is otherwise sent again.
	Discard bool
	// Note says who at the vendor said so, and where.
	Note string
}

// Resolve ends a doubt on the vendor's word. It is the one action that a wrong
// answer can turn into a second payment.
func (o *Operator) Resolve(ctx context.Context, key store.Key, v Verdict) error {
	if err := checkWords("the note", v.Note); err != nil {
		return err
	}
	switch {
	case v.Arrived && v.Discard:
		return Refuse("a call that arrived cannot be discarded: void or refund the payment")
	case v.Arrived:
		return o.resolveArrived(ctx, key, v)
	case v.Ref != "":
		return Refuse("a call that never arrived has no reference")
	}
	detail := "it never arrived: " + v.Note
	if v.Discard {
		detail = "it never arrived, and is discarded: " + v.Note
	}
	_, err := o.mend(ctx, Only(key), o.entry("resolved", detail), nil, func(it *store.Item) error {
		if err := checkResolve(it); err != nil {
			return err
		}
		if quiet := it.Journal.SendBy.Add(o.host.QuietPeriod); o.Now().Before(quiet) {
			return Refuse("the call may still be on its way: ask the vendor again after %s", quiet.UTC().Format(time.RFC3339))
		}
		it.Journal.SendBy, it.Journal.Refusal, it.Abandon = time.Time{}, "", v.Discard
		it.Reopen(o.Now())
		return nil
	})
	return err
}

func (o *Operator) resolveArrived(ctx context.Context, key store.Key, v Verdict) error {
	if err := checkWords("the processor's reference", v.Ref); err != nil {
		return err
	}
	p, err := o.Trace(ctx, key.Payment)
	if err != nil {
		return err
	}
	_, err = o.mend(ctx, Only(key), o.entry("resolved", "it arrived: "+v.Note), nil, func(it *store.Item) error {
		if err := checkResolve(it); err != nil {
			return err
		}
		e := monolithapi.Event{
			Type: monolithapi.Submitted, PaymentID: p.ID, Merchant: cmp.Or(p.Merchant, it.Command.Merchant),
			AmountCents: p.AmountCents, Processor: o.host.Env["ACHRELAY_PROCESSOR"], ProcessorRef: v.Ref,
		}
		switch it.Command.Action {
		case monolithapi.Void:
			return Refuse("a lookup decides a void, and a second void moves no money: retry it")
		case monolithapi.Refund:
			e.Type = monolithapi.Refunded
		}
		body, _ := json.Marshal(e) // strings and numbers
		if _, err := monolithapi.ParseEvent(body); err != nil {
			return Refuse("%v", err)
		}
		it.Journal.Outcome, it.Journal.SendBy, it.Abandon = []monolithapi.Event{e}, time.Time{}, false
		it.Reopen(o.Now())
		return nil
	})
	return err
}

func checkResolve(it *store.Item) error {
	if it.Command == nil || !it.Journal.InDoubt() || it.Journal.Outcome != nil || it.State != store.Pending && it.State != store.Parked {
		return Refuse("it is not in doubt")
	}
	return nil
}
