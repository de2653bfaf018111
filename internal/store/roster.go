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

// signers are those of an entity's merchants that have had credentials of their
// own. A webhook may name only the entity: the part of an id before its slash.
type signers struct {
	Merchants []string `json:"merchants"`

	revision string
}

func signersKey(entity string) row { return rowKey(merchantPrefix+entity, "signers") }

func (s *Store) signers(ctx context.Context, entity string) (*signers, error) {
	r, err := s.get(ctx, signersKey(entity))
	list := &signers{revision: r.text("revision")}
	if r == nil {
		return list, err
	}
	return list, r.decode(list)
}

// AddSigner lets [Store.SecretOf] find a merchant by its entity. Call it before
// the merchant is given a secret.
func (s *Store) AddSigner(ctx context.Context, id string) error {
	entity, _, _ := strings.Cut(id, "/")
	_, err := change(ctx, func() (*signers, error) { return s.signers(ctx, entity) }, func(list *signers) bool {
		listed := slices.Contains(list.Merchants, id)
		list.Merchants = append(list.Merchants, id)
		return !listed
	}, func(list *signers) error {
		r, err := encode(list)
		if err != nil {
			return err
		}
		return s.write(ctx, signersKey(entity), list.revision, r)
	})
	return err
}

// SecretOf names a merchant's own secret, or for a bare entity that of the first
// of its merchants to have one. It is empty if there is none.
func (s *Store) SecretOf(ctx context.Context, id string) (string, error) {
	ids := []string{id}
	if !strings.Contains(id, "/") {
		list, err := s.signers(ctx, id)
		if err != nil {
			return "", err
		}
		ids = list.Merchants
	}
	for _, id := range ids {
		m, err := s.Merchant(ctx, id)
		if err != nil {
			return "", err
		}
		if m != nil && m.Secret != "" {
			return m.Secret, nil
		}
	}
	return "", nil
}
