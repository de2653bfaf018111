package conformance

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	api "github.com/achrelay/achrelay/monolithapi"
)

var (
	submitted      = api.Event{Type: api.Submitted}
	held           = api.Event{Type: api.Held}
	rejected       = api.Event{Type: api.Rejected, Code: "declined"}
	settled        = api.Event{Type: api.Settled}
	returned       = api.Event{Type: api.Returned, Sequence: 1, Code: "R01", Reason: "Insufficient funds"}
	recovered      = api.Event{Type: api.Recovered, Sequence: 1}
	returnedAgain  = api.Event{Type: api.Returned, Sequence: 2, Code: "R10"}
	recoveredAgain = api.Event{Type: api.Recovered, Sequence: 2}
	voided         = api.Event{Type: api.Voided}
	voidFailed     = api.Event{Type: api.VoidFailed}
	refunded       = api.Event{Type: api.Refunded}
	refundFailed   = api.Event{Type: api.RefundFailed}
	accountChanged = api.Event{Type: api.AccountChanged, Code: "C01"}
)

const fixRule = "Store every event as a fact, derive the state and net amount from the whole set by the rule in docs/monolith.md, and book the difference. Never go by arrival or occurred_at, and never wait for an earlier event."

func (p *probe) hook(ctx context.Context) error {
	return p.withPayment(ctx, func(pay *payment) error {
		if err := pay.verify(ctx, "the hook's call to make it", "Have the hook make a pending payment with no ledger rows."); err != nil {
			return err
		}
		if x := p.send(ctx, p.hookCall(readPath, hookBody{PaymentID: uuid.NewString()})); x.status != http.StatusNotFound {
			return x.fail("404", "Have the hook answer 404 for a payment that does not exist.")
		}
		return nil
	})
}

func (p *probe) forgedEvent(ctx context.Context) error {
	return p.withPayment(ctx, func(pay *payment) error {
		if err := p.send(ctx, forged(p.event(pay.event(settled)))).expectDenied(fixSignature); err != nil {
			return err
		}
		return pay.verify(ctx, "settled, signed with another secret", "Stop handling the request once its signature fails.")
	})
}

func (p *probe) repeats(ctx context.Context) error {
	return p.withPayment(ctx, func(pay *payment) error {
		return pay.tell(ctx, "Record each event_id under a unique index. For one that is already there, change nothing and answer 200.",
			submitted, settled, settled, returned, returned, settled)
	})
}

func (p *probe) voidBeforePayment(ctx context.Context) error {
	pay := p.unsavedPayment()
	if err := p.send(ctx, p.event(pay.event(voided))).expect(http.StatusConflict, fixNotYet); err != nil {
		return err
	}
	if _, err := pay.create(ctx, false); err != nil {
		return err
	}
	pay.story = []string{"voided (answered 409)", "the hook's call to make it"}
	if err := pay.tell(ctx, "Do not record an event that you answer with 409, and let a void stand whatever follows it.", voided, submitted, settled); err != nil {
		return err
	}
	return p.providerVoid(ctx)
}

// providerVoid voids a payment that a provider pushed. Its settled may never
// come, so "not yet" would be for ever.
func (p *probe) providerVoid(ctx context.Context) error {
	const fix = `Make a provider's payment (one whose id is not a UUID) on its first event, even a void with no amount. If you take no such payments, answer 200 with "ignored": true.`
	pay := &payment{probe: p, id: "check_" + uuid.NewString()}
	e := api.Event{Type: api.Voided, PaymentID: pay.id}
	e.EventID = e.ID()
	x := p.send(ctx, p.event(e))
	if reply, echoed := x.answer(); echoed && reply.Ignored && x.status == http.StatusOK {
		return nil
	}
	if err := x.expect(http.StatusOK, fix); err != nil {
		return err
	}
	pay.facts = append(pay.facts, e)
	return pay.verify(ctx, "voided", fix)
}

func (p *probe) unknownFields(ctx context.Context) error {
	return p.withPayment(ctx, func(pay *payment) error {
		e := pay.event(settled)
		body := append([]byte(`{"added_later":{"list":[1,null]},`), encode(e)[1:]...)
		if err := pay.deliver(ctx, e, p.signed(api.EventsPath, e.EventID, body), "Read the fields that you need and ignore the rest: the contract grows."); err != nil {
			return err
		}
		bare := api.Event{EventID: pay.event(returned).EventID, Type: api.Returned, PaymentID: pay.id}
		return pay.deliver(ctx, bare, p.event(bare), "Require only event_id, type and payment_id of a return. A missing sequence is 1.")
	})
}

func (p *probe) unknownCodes(ctx context.Context) error {
	return p.withPayment(ctx, func(pay *payment) error {
		return pay.tell(ctx, "Store the code as text, and reverse the money whatever it is. Nacha adds codes.",
			settled, api.Event{Type: api.AccountChanged, Code: "C98"}, api.Event{Type: api.Returned, Sequence: 1, Code: "R98"})
	})
}

func (p *probe) refusals(ctx context.Context) error {
	const fix = "Answer 422 for an unknown type, or an amount that is not the payment's, and record nothing. The relay parks the event for a person."
	return p.withPayment(ctx, func(pay *payment) error {
		otherAmount := pay.event(settled)
		otherAmount.AmountCents++
		for _, e := range []api.Event{pay.event(api.Event{Type: "added_later"}), otherAmount} {
			r := p.event(e)
			r.note = fmt.Sprintf("for a payment of %d cents", amountCents)
			if err := p.send(ctx, r).expect(http.StatusUnprocessableEntity, fix); err != nil {
				return err
			}
			if err := pay.verify(ctx, fmt.Sprintf("%s of %d cents (answered 422)", e.Type, e.AmountCents), fix); err != nil {
				return err
			}
		}
		return pay.tell(ctx, fix, settled)
	})
}

func (p *probe) oneTransaction(ctx context.Context) error {
	const fix = "Record the event, change the state and write the ledger in one database transaction, and let an error roll it back and become a 500."
	pay := p.unsavedPayment()
	armed, err := pay.create(ctx, true)
	if err != nil {
		return err
	}
	if !armed {
		return errUnsupported
	}
	r := p.event(pay.event(settled))
	r.note = "with the ledger set to fail once"
	if x := p.send(ctx, r); x.status < http.StatusInternalServerError {
		return x.fail("500", fix)
	}
	if err := pay.verify(ctx, "settled, with the ledger set to fail once (answered 500)", fix); err != nil {
		return err
	}
	return pay.tell(ctx, fix, settled)
}
