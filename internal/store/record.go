package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/resources"
)

// Act is a call to the processor or a fact for the monolith. A shadow stage
// records those that it would have made.
type Act struct {
	At      time.Time `json:"at"`
	Payment string    `json:"payment_id"`
	// Kind is a command's action or an event's type.
	Kind        string `json:"kind"`
	Sequence    int    `json:"sequence,omitempty"`
	Merchant    string `json:"merchant,omitempty"`
	AmountCents int64  `json:"amount_cents,omitempty"`
	Account     string `json:"account,omitempty"`
	SECCode     string `json:"sec_code,omitempty"`
	Code        string `json:"code,omitempty"`
	// Receipt says only that a command was taken in hand, not that it made a call.
	Receipt bool `json:"receipt,omitempty"`
}

const day = 24 * time.Hour

// recordPartition spreads a day's acts as the due index spreads its items.
func recordPartition(at time.Time, shard int) string {
	return "record#" + at.UTC().Format(time.DateOnly) + "#" + strconv.Itoa(shard)
}

// Record keeps an act. Of its repeats within a day the first stands.
func (s *Store) Record(ctx context.Context, a Act) error {
	a.At = a.At.UTC()
	r, err := encode(a)
	if err != nil {
		return err
	}
	r[resources.TTLAttribute] = number(a.At.Add(keptFor).Unix())
	name := a.Payment + "#" + a.Kind + "#" + strconv.Itoa(a.Sequence) + "#" + a.Code + "#" + strconv.FormatBool(a.Receipt)
	if err := s.insert(ctx, rowKey(recordPartition(a.At, dueShard(a.Payment)), name), r); !conditionFailed(err) {
		return err
	}
	return nil
}

// Recorded returns the acts of every UTC day that a span touches.
func (s *Store) Recorded(ctx context.Context, from, to time.Time) ([]Act, error) {
	// A mistyped year must not cost a query for each of its days.
	to = slices.MinFunc([]time.Time{to, s.now()}, time.Time.Compare)
	from = slices.MaxFunc([]time.Time{from, to.Add(-keptFor)}, time.Time.Compare)

	shards := make([][]Act, DueShards)
	group, ctx := errgroup.WithContext(ctx)
	for shard := range shards {
		group.Go(func() error {
			for at := from.Truncate(day); !at.After(to); at = at.Add(day) {
				acts, err := collect(query(ctx, s, &dynamodb.QueryInput{
					KeyConditionExpression:    aws.String("pk = :partition"),
					ExpressionAttributeValues: row{":partition": text(recordPartition(at, shard))},
					ConsistentRead:            aws.Bool(true),
				}, func(r row) (a Act, err error) { err = r.decode(&a); return a, err }))
				if err != nil {
					return err
				}
				shards[shard] = append(shards[shard], acts...)
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(shards...), err
}
