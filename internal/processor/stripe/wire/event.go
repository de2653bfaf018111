package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/achrelay/achrelay/monolithapi"
)

// intentEvents give the status that each type of event announces.
var intentEvents = map[string]string{
	"payment_intent.requires_action": "requires_action",
	"payment_intent.processing":      "processing",
	"payment_intent.succeeded":       "succeeded",
	"payment_intent.payment_failed":  statusFailed,
	"payment_intent.canceled":        "canceled",
}

// hintEvents are about a dispute or a refund, and only name the PaymentIntent.
var hintEvents = []string{
	"charge.dispute.created", "charge.dispute.updated", "charge.dispute.closed",
	"charge.dispute.funds_withdrawn", "charge.dispute.funds_reinstated",
	"charge.refunded", "charge.refund.updated", "refund.created", "refund.updated", "refund.failed",
}

// EventTypes lists those that the relay acts on.
func EventTypes() []string { return append(slices.Sorted(maps.Keys(intentEvents)), hintEvents...) }

// News is what one event tells. One of no interest has no Ref.
type News struct {
	EventID, Merchant string
	// Ref is the PaymentIntent, and PaymentID its UUID if the event shows that.
	Ref, PaymentID string
	// Fact is nil where only a lookup can say what happened.
	Fact *monolithapi.Event
}

type event struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Account string `json:"account"`
	Created int64  `json:"created"`
	// Request is the API call that caused the event, if one did.
	Request Link `json:"request"`
	Data    struct {
		Object json.RawMessage `json:"object"`
	} `json:"data"`
}

// ReadEvent reads an event of any API version.
func ReadEvent(body []byte) (News, error) {
	var e event
	err := json.Unmarshal(body, &e) // it reads what it can
	hints := slices.Contains(hintEvents, e.Type)
	proves := strings.HasPrefix(e.Type, "payment_intent.") && e.Type != "payment_intent.created"
	switch news := (News{EventID: e.ID, Merchant: cmp.Or(e.Account, Self)}); {
	case e.Type != "" && !hints && !proves:
		return News{}, nil
	case e.Type == "" || err != nil:
		return News{}, errors.New("the body is not the JSON of a Stripe event")
	case hints:
		return e.hint(news)
	default:
		return e.fact(news)
	}
}

func (e event) fact(news News) (News, error) {
	var in Intent
	err := json.Unmarshal(e.Data.Object, &in) // it reads what it can
	switch {
	case in.ID != "" && in.UUID() == "":
		return News{}, nil
	case err != nil || in.UUID() == "":
		return News{}, errors.New("the event's PaymentIntent cannot be read")
	case intentEvents[e.Type] == "":
		return News{}, fmt.Errorf("payment %s has an event of an unknown type", in.UUID())
	}
	in.Status = intentEvents[e.Type]
	p, err := in.Payment(in.UUID(), news.Merchant, e.Request.ID != "")
	if err != nil {
		return News{}, err
	}
	facts := p.Facts()
	news.Ref, news.PaymentID, news.Fact = p.Ref, p.ID, &facts[len(facts)-1]
	news.Fact.OccurredAt = Time(e.Created)
	return news, nil
}

func (e event) hint(news News) (News, error) {
	var object struct {
		ID          string                `json:"id"`
		Intent      Link                  `json:"payment_intent"`
		Method      struct{ Type string } `json:"payment_method_details"`
		Destination struct{ Type string } `json:"destination_details"`
	}
	if json.Unmarshal(e.Data.Object, &object) != nil || e.ID == "" || object.ID == "" || word(object.Intent.ID) != object.Intent.ID {
		return News{}, errors.New("the event's dispute or refund cannot be read")
	}
	// Where the event shows another kind of payment, that spares a lookup.
	if object.Intent.ID == "" || cmp.Or(object.Method.Type, BankAccount) != BankAccount || object.Destination.Type == "card" {
		return News{}, nil
	}
	news.Ref = object.Intent.ID
	return news, nil
}

// Time is zero for a timestamp that is missing or absurd.
func Time(unix int64) time.Time {
	if unix <= 0 || unix > math.MaxUint32 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}
