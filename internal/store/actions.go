package store

import (
	"context"
	"crypto/rand"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/resources"
)

const actionsPartition = "actions"

// RecordAction adds to the stage's log of what operators did.
func (s *Store) RecordAction(ctx context.Context, e Entry) error {
	e.At, e.Detail = e.At.UTC(), redact.Text(e.Detail)
	r, err := encode(e)
	if err != nil {
		return err
	}
	r[resources.TTLAttribute] = number(e.At.Add(keptFor).Unix())
	return s.put(ctx, rowKey(actionsPartition, stamp(e.At)+"#"+rand.Text()[:8]), r, nil)
}

// Actions returns the latest of them, newest first.
func (s *Store) Actions(ctx context.Context, limit int32) ([]Entry, error) {
	out, err := s.page(ctx, &dynamodb.QueryInput{
		KeyConditionExpression:    aws.String("pk = :partition"),
		ExpressionAttributeValues: row{":partition": text(actionsPartition)},
		ScanIndexForward:          aws.Bool(false),
		ConsistentRead:            aws.Bool(true),
		Limit:                     &limit,
	})
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(out.Items))
	for i, r := range out.Items {
		if err := row(r).decode(&entries[i]); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
