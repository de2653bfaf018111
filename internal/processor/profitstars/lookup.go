package profitstars

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/achrelay/achrelay/internal/processor"
)

var (
	errTwoLive  = fmt.Errorf("%w: two live transactions carry this payment's id", processor.ErrNeedsPerson)
	errHidden   = fmt.Errorf("%w: a duplicate or a refund of this payment was found, but not the payment", processor.ErrNeedsPerson)
	errWrongRef = fmt.Errorf("%w: the reference number belongs to a refund or to another payment", processor.ErrNeedsPerson)
)

// Lookup asks in up to three ways, since none is enough. Field1 shows every
// match but no reference number. The transaction number gives the reference,
// and finds what another system sent, but shows only one row. The reference
// finds a payment that never carried the UUID.
func (c *Client) Lookup(ctx context.Context, q processor.Query) (processor.Payment, error) {
	if q.PaymentID == "" {
		return processor.Payment{}, fmt.Errorf("%w: the reference %s is not one that ProfitStars gave", processor.ErrNeedsPerson, clip(q.Ref))
	}
	m, err := parseMerchant(q.Merchant)
	if err != nil {
		return processor.Payment{}, err
	}
	s := search{client: c, id: strings.ToLower(q.PaymentID), merchant: m}
	if err := s.byField1(ctx); err != nil {
		return processor.Payment{}, err
	}
	unlisted := s.best.Status == processor.Missing
	// The second lookup's parameter names are a guess, so its fault matters
	// only where it would leave a miss unproven.
	numberErr := s.byNumber(ctx)
	if numberErr != nil && !isFault(numberErr) {
		return processor.Payment{}, numberErr
	}
	// A decline that only the number shows may be a twin. Lookups lag, so its
	// original may have appeared with it since the list was read.
	if unlisted && s.best.Status == processor.Declined {
		if err := s.byField1(ctx); err != nil {
			return processor.Payment{}, err
		}
	}
	if unproven := s.best.Status == processor.Missing || unlisted && s.best.Status == processor.Declined; unproven && q.Ref != "" {
		if err := s.byReference(ctx, q.Ref); err != nil {
			return processor.Payment{}, err
		}
	}
	switch {
	case s.best.Status != processor.Missing:
		s.best.Ref, s.best.Refunded = cmp.Or(s.best.Ref, q.Ref), s.refunded
		return s.best, nil
	case numberErr != nil:
		return processor.Payment{}, numberErr
	case s.traced:
		return processor.Payment{}, errHidden
	}
	return processor.Payment{ID: s.id, Processor: Name, Merchant: q.Merchant}, nil
}

// search gathers what the lookups show of one payment.
type search struct {
	client   *Client
	id       string
	merchant merchant

	best     processor.Payment
	refunded bool
	// traced is set by a row that proves the payment exists but is not it.
	traced bool
}

func (s *search) byField1(ctx context.Context) error {
	result, err := s.ask(ctx, "GetTransactionByField1", field("TransField1", s.id), field("includeImages", "false"))
	if err != nil {
		return err
	}
	for _, row := range result.items() {
		if s.isAnothers(row) {
			continue
		}
		p, err := s.read(row)
		switch {
		case err != nil:
			return err
		case p.Live() && s.best.Live():
			return errTwoLive
		case rank(p) > rank(s.best):
			s.best = p
		}
	}
	if s.best.Live() || s.merchant.location == "" && s.best.Status != processor.Missing {
		s.merchant, err = parseMerchant(s.best.Merchant)
	}
	return err
}

func (s *search) byNumber(ctx context.Context) error {
	if s.merchant.location == "" {
		return nil
	}
	const operation = "GetTransactionByTransactionNumber2"
	row, err := s.ask(ctx, operation, field("locationId", s.merchant.location), field("transactionNumber", s.id))
	if err != nil || isBlank(row) {
		return err
	}
	if !strings.EqualFold(row.get("TransactionNumber"), s.id) {
		return fmt.Errorf("%s: %w", operation, &fault{text: "the reply is about another transaction"})
	}
	p, err := s.read(row)
	switch {
	case err != nil:
		return err
	case p.Live() && s.best.Live() && (p.AmountCents != s.best.AmountCents || p.Credit != s.best.Credit):
		return errTwoLive
	case rank(p) >= rank(s.best):
		// A lesser row is a twin, and its reference is not the payment's.
		s.best = p
	}
	return nil
}

func (s *search) byReference(ctx context.Context, ref string) error {
	if s.merchant.location == "" {
		return nil
	}
	row, err := s.ask(ctx, "GetTransaction", field("locationId", s.merchant.location), field("referenceNumber", ref))
	if err != nil || isBlank(row) {
		return err
	}
	if s.isAnothers(row) || operationOf(row) == opRefund {
		return errWrongRef
	}
	s.best, err = s.read(row)
	return err
}

// ask returns nil for a miss that comes as a fault.
func (s *search) ask(ctx context.Context, operation string, fields ...*element) (*element, error) {
	result, err := s.client.call(ctx, s.merchant, processing, operation, fields...)
	if kindOf(err) == faultNotFound {
		return nil, nil
	}
	return result, err
}

// isAnothers spots a row that has a UUID of its own, such as a partial refund
// that names this payment in Field1.
func (s *search) isAnothers(row *element) bool {
	id, ok := parseID(row.get("TransactionNumber"))
	return ok && id != s.id && operationOf(row) != opRefund
}

// read returns a missing payment for a row that cannot be the payment itself.
func (s *search) read(row *element) (processor.Payment, error) {
	switch status := statusOf(row); {
	case isBlank(row):
	case operationOf(row) == opRefund:
		s.traced = true
		s.refunded = s.refunded || status == processor.Accepted || status == processor.Sent || status == processor.Settled
	case status == processor.Declined && verdicts[fold(declineCode(row))] == duplicate:
		s.traced = true
	default:
		return readPayment(row, s.id, s.merchant)
	}
	return processor.Payment{}, nil
}

// rank orders the rows under one number. A voided row was once taken, so it
// outranks a declined one.
func rank(p processor.Payment) int {
	switch p.Status {
	case processor.Missing:
		return 0
	case processor.Declined:
		return 1
	case processor.Voided:
		return 2
	default:
		return 3
	}
}
