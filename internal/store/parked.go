package store

import (
	"context"
	"iter"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/achrelay/achrelay/internal/resources"
)

const parkedPartition = "parked"

// parkedBy queries one cause, or all of them if it is empty.
func parkedBy(cause Cause) *dynamodb.QueryInput {
	if cause == "" {
		return between(resources.ParkedIndex, parkedPartition, first, last)
	}
	return between(resources.ParkedIndex, parkedPartition, string(cause)+"#", string(cause)+"#"+last)
}

// Parked yields the keys parked for a cause, oldest first; with no cause, all
// of them. The index may lag, so check each item's state.
func (s *Store) Parked(ctx context.Context, cause Cause) iter.Seq2[Key, error] {
	return query(ctx, s, parkedBy(cause), func(r row) (Key, error) { return r.key(), nil })
}

// CountParked counts in one call. Past a page, which is several thousand
// items, it reports that there are more.
func (s *Store) CountParked(ctx context.Context, cause Cause) (count int, more bool, err error) {
	in := parkedBy(cause)
	in.Select = types.SelectCount
	out, err := s.page(ctx, in)
	if err != nil {
		return 0, false, err
	}
	return int(out.Count), len(out.LastEvaluatedKey) > 0, nil
}
