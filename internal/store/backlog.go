package store

import (
	"context"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/resources"
)

// Backlog is a queue's unfinished work, as far as a fixed number of calls shows.
type Backlog struct {
	Count int
	// More says that a shard holds more than one call counts.
	More bool
	// Oldest is the oldest of those that are due first. Unless Whole is set,
	// an older one may have been put off for longer.
	Oldest *Item
	Whole  bool
}

// headsPerRange lets one batch read the heads of two ranges in every shard.
const headsPerRange = maxBatch / (2 * DueShards)

// Backlog measures a queue's pending items.
func (s *Store) Backlog(ctx context.Context, q resources.Queue) (Backlog, error) {
	var (
		backlog Backlog
		spans   [DueShards][2][]Key
		mu      sync.Mutex
		calls   errgroup.Group
	)
	// Swept items, which are often the oldest, sort after all others.
	swept := stamp(s.now().Add(resources.Retention / 2))
	for shard := range DueShards {
		partition := duePartition(q, shard)
		calls.Go(func() error {
			count, more, err := s.count(ctx, between(resources.DueIndex, partition, first, last))
			mu.Lock()
			defer mu.Unlock()
			backlog.Count, backlog.More = backlog.Count+count, backlog.More || more
			return err
		})
		for i, span := range [][2]string{{first, swept}, {swept + "+", last}} {
			calls.Go(func() error {
				in := between(resources.DueIndex, partition, span[0], span[1])
				in.Limit = aws.Int32(headsPerRange)
				out, err := s.page(ctx, in)
				if err != nil {
					return err
				}
				for _, r := range out.Items {
					spans[shard][i] = append(spans[shard][i], row(r).key())
				}
				return nil
			})
		}
	}
	if err := calls.Wait(); err != nil {
		return backlog, err
	}
	var heads []Key
	for _, shard := range spans {
		heads = slices.Concat(heads, shard[0], shard[1])
	}
	items, err := s.GetInOrder(ctx, heads)
	items = slices.DeleteFunc(items, func(it *Item) bool { return it.State != Pending })
	if len(items) > 0 {
		backlog.Oldest = slices.MinFunc(items, func(a, b *Item) int { return a.Created.Compare(b.Created) })
	}
	backlog.Whole = len(heads) >= backlog.Count
	return backlog, err
}

// GetInOrder is [Store.GetMany] as a list.
func (s *Store) GetInOrder(ctx context.Context, keys []Key) ([]*Item, error) {
	found, err := s.GetMany(ctx, keys...)
	var items []*Item
	for _, key := range keys {
		if it := found[key]; it != nil {
			items = append(items, it)
		}
	}
	return items, err
}
