package store

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
)

// maxBatch is DynamoDB's limit on the keys of one batch read.
const maxBatch = 100

// getMany reads distinct keys consistently, and returns the rows that exist.
func (s *Store) getMany(ctx context.Context, keys []map[string]types.AttributeValue) ([]row, error) {
	var rows []row
	for batch := range slices.Chunk(keys, maxBatch) {
		read, err := s.getBatch(ctx, batch)
		if err != nil {
			return nil, err
		}
		rows = append(rows, read...)
	}
	return rows, nil
}

func (s *Store) getBatch(ctx context.Context, keys []map[string]types.AttributeValue) ([]row, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var rows []row
	for {
		out, err := s.db.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{*s.table: {Keys: keys, ConsistentRead: aws.Bool(true)}},
		})
		if err != nil {
			return nil, err
		}
		for _, r := range out.Responses[*s.table] {
			rows = append(rows, r)
		}
		if keys = out.UnprocessedKeys[*s.table].Keys; len(keys) == 0 {
			return rows, nil
		}
		if !host.Sleep(ctx, 25*time.Millisecond) {
			return nil, errors.New("DynamoDB kept throttling a batch read")
		}
	}
}

// last sorts after every character that a key holds.
const last = "\uffff"

// between queries one partition of an index, from one sort key to another.
func between(i resources.Index, partition, from, to string) *dynamodb.QueryInput {
	return &dynamodb.QueryInput{
		IndexName:                 &i.Name,
		KeyConditionExpression:    aws.String(i.PartitionKey + " = :partition AND " + i.SortKey + " BETWEEN :low AND :high"),
		ExpressionAttributeValues: row{":partition": text(partition), ":low": text(from), ":high": text(to)},
	}
}

// first sorts before every key. DynamoDB takes no empty one.
const first = " "

func (s *Store) page(ctx context.Context, in *dynamodb.QueryInput) (*dynamodb.QueryOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	in.TableName = s.table
	return s.db.Query(ctx, in)
}

// query yields every row of every page, read through as.
func query[T any](ctx context.Context, s *Store, in *dynamodb.QueryInput, as func(row) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			out, err := s.page(ctx, in)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, r := range out.Items {
				if !yield(as(r)) {
					return
				}
			}
			if in.ExclusiveStartKey = out.LastEvaluatedKey; len(in.ExclusiveStartKey) == 0 {
				return
			}
		}
	}
}

func collect[T any](all iter.Seq2[T, error]) ([]T, error) {
	var list []T
	for v, err := range all {
		if err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	return list, nil
}
