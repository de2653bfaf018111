package conformance

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	api "github.com/achrelay/achrelay/monolithapi"
)

// The hook, which only a test environment mounts.
const (
	createPath = "/internal/ach/test/payments"
	readPath   = createPath + "/read"
)

// amountCents does not survive a trip through float dollars: 19.99 * 100 < 1999.
const amountCents = 1999

// payment is a test payment, and the facts that the monolith has acknowledged.
type payment struct {
	probe *probe
	id    string
	facts []api.Event
	// story lists what was sent, for a failure to tell.
	story []string
}

func (p *probe) unsavedPayment() *payment { return &payment{probe: p, id: uuid.NewString()} }

// withPayment runs a check on a new, pending payment.
func (p *probe) withPayment(ctx context.Context, check func(*payment) error) error {
	pay := p.unsavedPayment()
	if _, err := pay.create(ctx, false); err != nil {
		return err
	}
	return check(pay)
}

type hookBody struct {
	PaymentID   string `json:"payment_id,omitempty"`
	AmountCents int64  `json:"amount_cents,omitempty"`
	FailOnce    bool   `json:"fail_once,omitempty"`
}

func (p *probe) hookCall(path string, body hookBody) request {
	return p.signed(path, "check:"+uuid.NewString(), encode(body))
}

// create makes the payment, and reports whether its ledger will fail once.
func (pay *payment) create(ctx context.Context, failOnce bool) (armed bool, err error) {
	x := pay.probe.send(ctx, pay.probe.hookCall(createPath, hookBody{pay.id, amountCents, failOnce}))
	if x.status != http.StatusCreated {
		return false, x.fail("201", "Mount the test hook of docs/monolith.md, in a test environment only. Without it nothing about states or money can be checked.")
	}
	var reply hookBody
	return json.Unmarshal(x.reply, &reply) == nil && reply.FailOnce, nil
}

// event makes a fact about this payment, with every field that the relay sends.
func (pay *payment) event(fact api.Event) api.Event {
	fact.PaymentID, fact.AmountCents = pay.id, amountCents
	fact.Processor, fact.ProcessorRef = "profitstars", "T:"+strings.ToUpper(pay.id[len(pay.id)-10:])
	fact.Merchant = "700/701"
	if fact.OccurredAt.IsZero() {
		fact.OccurredAt = time.Now().UTC().Truncate(time.Second)
	}
	fact.EventID = fact.ID()
	return fact
}

// tell delivers facts one by one, and verifies the payment after each.
func (pay *payment) tell(ctx context.Context, fix string, facts ...api.Event) error {
	for _, fact := range facts {
		e := pay.event(fact)
		if err := pay.deliver(ctx, e, pay.probe.event(e), fix); err != nil {
			return err
		}
	}
	return nil
}

// deliver sends one spelling of an event, and verifies the payment.
func (pay *payment) deliver(ctx context.Context, e api.Event, r request, fix string) error {
	if len(pay.story) > 0 {
		r.note = "after " + strings.Join(pay.story, ", then ")
	}
	if err := pay.probe.send(ctx, r).expect(http.StatusOK, fix); err != nil {
		return err
	}
	pay.facts = append(pay.facts, e)
	return pay.verify(ctx, pay.label(e), fix)
}

// label is the event's id without the payment's, and its code.
func (pay *payment) label(e api.Event) string {
	label := strings.TrimPrefix(e.EventID, pay.id+":")
	if e.Type == api.Returned {
		label += " (" + e.Code + ")"
	}
	return label
}

// verify adds a step to the story, and compares what the hook reads with the
// rule's outcome for the acknowledged facts.
func (pay *payment) verify(ctx context.Context, step, fix string) error {
	pay.story = append(pay.story, step)
	x := pay.probe.send(ctx, pay.probe.hookCall(readPath, hookBody{PaymentID: pay.id}))
	var got outcome
	if x.status != http.StatusOK || json.Unmarshal(x.reply, &got) != nil {
		return x.fail(`200 {"state":"...","net_cents":N}`, "Have the hook read the payment's state, and the sum of its ledger rows as a whole number of cents.")
	}
	if want := derive(amountCents, pay.facts); got != want {
		return &Failure{
			Sent: "for payment " + pay.id + ": " + strings.Join(pay.story, ", then "),
			Got:  got.String(), Want: want.String(), Fix: fix,
		}
	}
	return nil
}
