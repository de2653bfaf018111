package store

import (
	"context"
	"hash/crc32"
	"iter"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/achrelay/achrelay/internal/resources"
)

// DueShards spreads the due index. An item enters and leaves it once, and a
// partition takes 1,000 writes a second, so eight carry 4,000 items a second.
// It may grow but never shrink: stored items name their shard.
const DueShards = 8

func dueShard(payment string) int { return int(crc32.ChecksumIEEE([]byte(payment)) % DueShards) }

func duePartition(q resources.Queue, shard int) string { return string(q) + "#" + strconv.Itoa(shard) }

// Dated is an item's key and its time in an index.
type Dated struct {
	Key
	At time.Time
}

// Due yields one shard's pending items that are due by a time, oldest first.
// The index may lag, so an item may have finished.
func (s *Store) Due(ctx context.Context, q resources.Queue, shard int, by time.Time) iter.Seq2[Dated, error] {
	return query(ctx, s, between(resources.DueIndex, duePartition(q, shard), first, stamp(by)), func(r row) (Dated, error) {
		return Dated{r.key(), r.time(resources.DueIndex.SortKey)}, nil
	})
}

// MarkSwept records that a due item is on its queue, where it stays until a
// worker answers, it is dead-lettered, or retention ends. It does nothing if a
// worker has already finished the item or given it another due time.
func (s *Store) MarkSwept(ctx context.Context, due Dated) error {
	_, err := s.update(ctx, &dynamodb.UpdateItemInput{
		Key:                 due.row(),
		UpdateExpression:    aws.String("SET due_sk = :next, swept = :yes"),
		ConditionExpression: aws.String("due_sk = :seen"),
		ExpressionAttributeValues: row{
			":seen": text(stamp(due.At)), ":next": text(stamp(s.now().Add(resources.Retention))), ":yes": number(1),
		},
	})
	if conditionFailed(err) {
		return nil
	}
	return err
}
