package ops

import (
	"context"
	"slices"

	"github.com/achrelay/achrelay/internal/store"
)

// Merchant returns [ErrNotFound] for one that the relay has not met.
func (o *Operator) Merchant(ctx context.Context, id string) (*store.Merchant, error) {
	if err := checkWords("the merchant", id); err != nil {
		return nil, err
	}
	m, err := o.store.Merchant(ctx, id)
	if m == nil && err == nil {
		err = notFound("the relay has not met merchant %q", id)
	}
	return m, err
}

// MerchantPage is part of the list of merchants, by id.
type MerchantPage struct {
	Merchants []*store.Merchant `json:"merchants"`
	Total     int               `json:"total"`
	// Next, if set, is where the next page starts.
	Next string `json:"next,omitempty"`
}

// Merchants lists those whose id is from or later.
func (o *Operator) Merchants(ctx context.Context, from string, size int) (MerchantPage, error) {
	ids, err := o.store.MerchantIDs(ctx)
	page := MerchantPage{Total: len(ids)}
	if err != nil {
		return page, err
	}
	start, _ := slices.BinarySearch(ids, from)
	if ids = ids[start:]; len(ids) > size {
		ids, page.Next = ids[:size], ids[size]
	}
	page.Merchants, err = o.store.MerchantsByID(ctx, ids)
	return page, err
}
