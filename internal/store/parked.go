package store

import (
	"context"
	"iter"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/achrelay/achrelay/internal/resources"
)

const parkedPartition = "parked"

// parkedBy queries one cause, or all of them if it is empty.
func parkedBy(cause Cause) *dynamodb.QueryInput {
	low, high := parkedRange(cause)
	return between(resources.ParkedIndex, parkedPartition, low, high)
}

func parkedRange(cause Cause) (low, high string) {
	if cause == "" {
		return first, last
	}
	return string(cause) + "#", string(cause) + "#" + last
}

// Parked yields the keys parked for a cause, oldest first; with no cause, all
// of them. The index may lag, so check each item's state.
func (s *Store) Parked(ctx context.Context, cause Cause) iter.Seq2[Key, error] {
	return query(ctx, s, parkedBy(cause), func(r row) (Key, error) { return r.key(), nil })
}

// CountParked counts in one call. Past a page, which is several thousand
// items, it reports that there are more.
func (s *Store) CountParked(ctx context.Context, cause Cause) (count int, more bool, err error) {
	return s.count(ctx, parkedBy(cause))
}

func (s *Store) count(ctx context.Context, in *dynamodb.QueryInput) (count int, more bool, err error) {
	in.Select = types.SelectCount
	out, err := s.page(ctx, in)
	if err != nil {
		return 0, false, err
	}
	return int(out.Count), len(out.LastEvaluatedKey) > 0, nil
}

// ParkedPage returns about size keys in the order of [Store.Parked], and where
// the next page starts, if there is one. A page starts at a sort key and not at
// an item, so it holds still while items are retried.
func (s *Store) ParkedPage(ctx context.Context, cause Cause, from string, size int) (keys []Key, next string, err error) {
	low, high := parkedRange(cause)
	if from > high {
		return nil, "", nil
	}
	in := between(resources.ParkedIndex, parkedPartition, max(low, from), high)
	in.Limit = aws.Int32(int32(size + 1))
	out, err := s.page(ctx, in)
	if err != nil {
		return nil, "", err
	}
	sortKey := func(r map[string]types.AttributeValue) string { return row(r).text(resources.ParkedIndex.SortKey) }
	rows := out.Items
	if len(rows) > size {
		// Items parked in one microsecond share a sort key, and so a page.
		next = sortKey(rows[size])
		rows = slices.DeleteFunc(rows, func(r map[string]types.AttributeValue) bool { return sortKey(r) == next })
		if len(rows) == 0 {
			tied := between(resources.ParkedIndex, parkedPartition, next, next)
			keys, err = collect(query(ctx, s, tied, func(r row) (Key, error) { return r.key(), nil }))
			return keys, next + "+", err
		}
	}
	for _, r := range rows {
		keys = append(keys, row(r).key())
	}
	return keys, next, nil
}
