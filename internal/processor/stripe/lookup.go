package stripe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/stripe/wire"
	"github.com/achrelay/achrelay/monolithapi"
)

const (
	// margin is how much earlier a list starts than it seems to need. It covers
	// a clock's error, and the hour that Search can lag in an outage.
	margin = 3 * time.Hour
	// maxListed is about what can be read within a call's time limit.
	maxListed = 3000
)

// Lookup reports a miss only once a list has been read to its end.
func (c *Client) Lookup(ctx context.Context, q processor.Query) (processor.Payment, error) {
	p, err := c.lookup(ctx, q)
	if errors.Is(err, errTooMany) {
		err = fmt.Errorf("%w: %w", processor.ErrNeedsPerson, err)
	}
	return p, err
}

func (c *Client) lookup(ctx context.Context, q processor.Query) (none processor.Payment, _ error) {
	a, err := c.account(ctx, q.Merchant)
	if err != nil {
		return none, err
	}
	var named wire.Intent
	if q.Ref != "" {
		if named, err = a.intent(ctx, q.Ref); err != nil {
			return none, err
		}
	}
	switch q.PaymentID = cmp.Or(q.PaymentID, named.UUID()); {
	case q.PaymentID == "":
		return none, nil
	case !monolithapi.IsUUID(q.PaymentID):
		return none, fmt.Errorf("%w: the payment's id is not a UUID", processor.ErrNeedsPerson)
	case !named.IsBank() || cmp.Or(named.UUID(), q.PaymentID) != q.PaymentID:
		return none, fmt.Errorf("%w: %s is not a bank payment, or is another payment", processor.ErrNeedsPerson, named.ID)
	}
	matches, err := a.matches(ctx, q, named, c.cfg.Now())
	if err != nil {
		return none, err
	}
	p, err := principal(matches, q)
	if err == nil && p.Status == processor.Settled {
		err = a.readAftermath(ctx, &p)
	}
	return p, err
}

// matches returns the named intent, if there is one, and all that carry the UUID.
func (a account) matches(ctx context.Context, q processor.Query, named wire.Intent, now time.Time) (matches []wire.Intent, err error) {
	var customer *string
	switch {
	case named.ID != "" && named.Customer.ID == "":
		return []wire.Intent{named}, nil
	case named.ID != "":
		matches, customer, q.Since = []wire.Intent{named}, &named.Customer.ID, cmp.Or(q.Since, wire.Time(named.Created))
	case q.Account != "":
		if customer, _, err = a.payer(ctx, q.Account); err != nil {
			return nil, err
		}
	}
	if customer == nil && q.Since.IsZero() { // Search for the old, and list what it may lag behind
		if matches, err = a.search(ctx, q.PaymentID); err != nil {
			return nil, err
		}
		q.Since = now
	}
	params := &sdk.PaymentIntentListParams{ListParams: a.paging(), Customer: customer, Expand: []*string{new("data.latest_charge")}}
	if !q.Since.IsZero() {
		params.CreatedRange = &sdk.RangeQueryParams{GreaterThanOrEqual: q.Since.Add(-margin).Unix()}
	}
	list := a.V1PaymentIntents.List(ctx, params)
	if e := refusal(list.Err()); e != nil && e.Code == sdk.ErrorCodeResourceMissing && e.Param == "customer" {
		// Never there, or deleted since: its payments would still be the merchant's.
		return a.matches(ctx, processor.Query{PaymentID: q.PaymentID, Since: q.Since}, wire.Intent{}, now)
	}
	listed, err := readAll(list.All(ctx), maxListed)
	for _, item := range listed {
		if (wire.Metadata{PaymentID: item.Metadata[wire.UUIDKey]}).UUID() != q.PaymentID {
			continue
		}
		in, err := intentOf(item)
		if err != nil {
			return nil, err
		}
		if in.IsBank() { // the list's copy is the later one
			matches = append(slices.DeleteFunc(matches, func(m wire.Intent) bool { return m.ID == in.ID }), in)
		}
	}
	return matches, err
}

// search reads each hit afresh, since the index may hold an old status.
func (a account) search(ctx context.Context, id string) (matches []wire.Intent, _ error) {
	params := &sdk.PaymentIntentSearchParams{SearchParams: sdk.SearchParams{
		StripeAccount: a.header, Query: fmt.Sprintf("metadata['%s']:'%s'", wire.UUIDKey, id),
	}}
	hits, err := readAll(a.V1PaymentIntents.Search(ctx, params).All(ctx), maxListed)
	for _, hit := range hits {
		in, err := a.intent(ctx, hit.ID)
		if err != nil {
			return nil, err
		}
		if in.UUID() == id {
			matches = append(matches, in)
		}
	}
	return matches, err
}

// intent is zero if the merchant has none with that id.
func (a account) intent(ctx context.Context, id string) (wire.Intent, error) {
	found, err := a.V1PaymentIntents.Retrieve(ctx, id, &sdk.PaymentIntentRetrieveParams{Params: a.params(), Expand: []*string{new("latest_charge")}})
	switch {
	case isMissing(err):
		return wire.Intent{}, nil
	case err != nil:
		return wire.Intent{}, explain(err)
	}
	return intentOf(found)
}

func intentOf(reply *sdk.PaymentIntent) (in wire.Intent, _ error) {
	if json.Unmarshal(reply.LastResponse.RawJSON, &in) != nil || in.ID == "" {
		return wire.Intent{}, errUnreadable
	}
	return in, nil
}

// principal picks the match that counts.
func principal(matches []wire.Intent, q processor.Query) (best processor.Payment, _ error) {
	for _, in := range matches {
		p, err := in.Payment(q.PaymentID, q.Merchant, false)
		switch {
		case err != nil:
			return processor.Payment{}, fmt.Errorf("%w: %w", processor.ErrNeedsPerson, err)
		case p.Live() && best.Live():
			return processor.Payment{}, fmt.Errorf("%w: %s and %s are both live under this UUID", processor.ErrNeedsPerson, best.Ref, p.Ref)
		case p.Live() || best.Status == processor.Missing || best.Status == processor.Declined:
			best = p
		}
	}
	return best, nil
}
