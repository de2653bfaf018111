package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/resources"
)

const (
	merchantPrefix = "merchant#"
	// reportsPartition of the due index holds every merchant, by next report.
	reportsPartition = "reports"
)

// Merchant is the relay's own state for one processor account.
type Merchant struct {
	ID string `json:"id"`
	Profile

	// Cursor is the time up to which reports have been read whole.
	Cursor    time.Time `json:"cursor"`
	ReportDue time.Time `json:"report_due"`
	// LeasedUntil is set while a reconciler reads the report.
	LeasedUntil time.Time `json:"leased_until,omitzero"`
	// ReportError and ReportFailures describe the failures since the last report.
	ReportError    string `json:"report_error,omitempty"`
	ReportFailures int    `json:"report_failures,omitempty"`
	// Payments accepted before Watched have been checked for silence, and
	// those before Closed have had their last look.
	Watched time.Time `json:"watched,omitzero"`
	Closed  time.Time `json:"closed,omitzero"`

	// Hold is set while the processor denies the merchant's calls.
	Hold Hold `json:"hold,omitzero"`
	// Lifted is the hold before, with Until as the time that it ended.
	Lifted Hold `json:"lifted,omitzero"`
	// Paused is an operator's stop on the merchant's calls.
	Paused bool `json:"paused,omitempty"`

	Returns Returns `json:"returns,omitzero"`

	revision string
}

// Profile is what operators have said of a merchant. All of it is optional.
type Profile struct {
	Name  string `json:"name,omitempty"`
	Trust bool   `json:"trust,omitempty"`
	// Secret is the name or ARN of the merchant's own credentials.
	Secret string `json:"secret,omitempty"`
	// ReconcileFrom is the day that the cursor was last set back to.
	ReconcileFrom time.Time `json:"reconcile_from,omitzero"`
}

// Returns is a count of a merchant's recent debits, and of their returns.
type Returns struct {
	At     time.Time      `json:"at"`
	Debits int            `json:"debits"`
	ByCode map[string]int `json:"by_code,omitempty"`
}

// Hold stops a merchant's calls, but for one try each time Until passes.
type Hold struct {
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	Tries  int       `json:"tries"`
	Reason string    `json:"reason"`
	// Denied lists the kinds of work that it stops. None means every kind.
	Denied []string `json:"denied,omitempty"`
}

// Held reports whether the processor denies any kind of the merchant's work.
func (m *Merchant) Held() bool { return !m.Hold.Since.IsZero() }

// NextReport is when a reconciler may next take the merchant.
func (m *Merchant) NextReport() time.Time {
	return slices.MaxFunc([]time.Time{m.ReportDue, m.LeasedUntil}, time.Time.Compare)
}

func merchantKey(id string) row { return rowKey(merchantPrefix+id, "merchant") }

func (r row) merchant() (*Merchant, error) {
	m := &Merchant{revision: r.text("revision")}
	return m, r.decode(m)
}

// Merchant returns nil for one that the relay has not met.
func (s *Store) Merchant(ctx context.Context, id string) (*Merchant, error) {
	r, err := s.get(ctx, merchantKey(id))
	if r == nil {
		return nil, err
	}
	return r.merchant()
}

// ChangeMerchant edits a merchant and saves it, unless edit reports false. One
// that is new is always saved, and is reconciled from now on.
func (s *Store) ChangeMerchant(ctx context.Context, id string, edit func(*Merchant) bool) (*Merchant, error) {
	read := func() (*Merchant, error) {
		m, err := s.Merchant(ctx, id)
		if m == nil {
			now := s.now().UTC()
			m = &Merchant{ID: id, Cursor: now, ReportDue: now}
		}
		return m, err
	}
	write := func(m *Merchant) error {
		r, err := encode(m)
		if err != nil {
			return err
		}
		r.index(resources.DueIndex, reportsPartition, stamp(m.NextReport()))
		return s.write(ctx, merchantKey(id), m.revision, r)
	}
	return change(ctx, read, func(m *Merchant) bool { return edit(m) || m.revision == "" }, write)
}

// RequestReport makes a merchant's report due at once, unless it is backing off.
func (s *Store) RequestReport(ctx context.Context, id string) (*Merchant, error) {
	return s.ChangeMerchant(ctx, id, func(m *Merchant) bool {
		now := s.now().UTC()
		if !m.ReportDue.After(now) || m.ReportFailures > 0 {
			return false
		}
		m.ReportDue = now
		return true
	})
}

// DueMerchants returns the ids of those whose report is due, longest due first.
func (s *Store) DueMerchants(ctx context.Context, by time.Time) ([]string, error) {
	return s.merchantIDs(ctx, stamp(by))
}

func (s *Store) merchantIDs(ctx context.Context, dueBy string) ([]string, error) {
	return collect(query(ctx, s, between(resources.DueIndex, reportsPartition, first, dueBy), func(r row) (string, error) {
		return strings.TrimPrefix(r.text(resources.PartitionKey), merchantPrefix), nil
	}))
}

// Merchants returns them all, by id.
func (s *Store) Merchants(ctx context.Context) ([]*Merchant, error) {
	ids, err := s.MerchantIDs(ctx)
	if err != nil {
		return nil, err
	}
	return s.MerchantsByID(ctx, ids)
}
