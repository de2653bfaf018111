package store

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/achrelay/achrelay/internal/resources"
)

const workersPartition = "workers"

// Heartbeat is what a running worker last said of itself. It is for people:
// nothing in the relay acts on it.
type Heartbeat struct {
	Worker string          `json:"worker"`
	Queue  resources.Queue `json:"queue"`
	At     time.Time       `json:"at"`
	// Expires is when the worker's silence means that it is gone.
	Expires time.Time `json:"expires"`
	// Stopped is why it waits for a probe, if it does.
	Stopped string `json:"stopped,omitempty"`
	// PerSecond is its recent rate of answered messages.
	PerSecond float64 `json:"per_second"`
}

// Beat replaces a worker's heartbeat.
func (s *Store) Beat(ctx context.Context, beat Heartbeat) error {
	r, err := encode(beat)
	if err != nil {
		return err
	}
	r[resources.TTLAttribute] = number(beat.Expires.Unix())
	return s.put(ctx, rowKey(workersPartition, beat.Worker), r, nil)
}

// Workers returns the heartbeats of the workers that are running.
func (s *Store) Workers(ctx context.Context) ([]Heartbeat, error) {
	in := &dynamodb.QueryInput{
		KeyConditionExpression:    aws.String("pk = :partition"),
		ExpressionAttributeValues: row{":partition": text(workersPartition)},
	}
	var running []Heartbeat
	for beat, err := range query(ctx, s, in, row.heartbeat) {
		if err != nil {
			return nil, err
		}
		if beat.Expires.After(s.now()) { // TTL deletes days late
			running = append(running, beat)
		}
	}
	return running, nil
}

func (r row) heartbeat() (Heartbeat, error) {
	var beat Heartbeat
	err := r.decode(&beat)
	return beat, err
}
