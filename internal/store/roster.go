package store

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"
)

// MerchantIDs returns every merchant's id, sorted. One call lists thousands.
func (s *Store) MerchantIDs(ctx context.Context) ([]string, error) {
	ids, err := s.merchantIDs(ctx, last)
	slices.Sort(ids)
	return slices.Compact(ids), err // one that moves in the index meanwhile is listed twice
}

// MerchantsByID reads distinct merchants in batches side by side, and returns
// those that exist, by id.
func (s *Store) MerchantsByID(ctx context.Context, ids []string) ([]*Merchant, error) {
	batches := slices.Collect(slices.Chunk(ids, maxBatch))
	rows := make([][]row, len(batches))
	var calls errgroup.Group
	calls.SetLimit(32)
	for i, batch := range batches {
		calls.Go(func() (err error) {
			keys := make([]map[string]types.AttributeValue, len(batch))
			for j, id := range batch {
				keys[j] = merchantKey(id)
			}
			rows[i], err = s.getBatch(ctx, keys)
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	var merchants []*Merchant
	for _, r := range slices.Concat(rows...) {
		m, err := r.merchant()
		if err != nil {
			return nil, err
		}
		merchants = append(merchants, m)
	}
	slices.SortFunc(merchants, func(a, b *Merchant) int { return strings.Compare(a.ID, b.ID) })
	return merchants, nil
}
