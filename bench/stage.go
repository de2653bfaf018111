package main

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// awsLatency is added to each AWS call that a measured program makes.
const awsLatency = 5 * time.Millisecond

// stage is an empty table and queues on the stand-in, and the programs that
// one measurement runs there.
type stage struct {
	*sandbox.Sandbox
	queues map[resources.Queue]*queue.Queue
	env    settings

	ctx     context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
}

// staged takes one measurement on a stage of its own.
func staged[T any](ctx context.Context, measure func(*stage) (T, error)) (result T, err error) {
	runtime.GC() // of the stage before

	// Given these, the sandbox starts no monolith and no processor.
	const unused = "http://127.0.0.1:0"
	box, err := sandbox.Start(ctx, sandbox.Options{Env: settings{sandbox.MonolithURL: unused, sandbox.ProcessorURL: unused}})
	if err != nil {
		return result, err
	}
	defer box.Close()
	box.AWS.SetLatency(awsLatency)
	s := &stage{Sandbox: box, queues: map[resources.Queue]*queue.Queue{}, env: settings{}}
	s.ctx, s.end = context.WithCancelCause(ctx)
	defer s.running.Wait()
	defer s.end(nil)

	// The sandbox shortens the relay's timers. Here they keep their defaults.
	for name, value := range box.Env {
		if slices.ContainsFunc([]string{"AWS_", "_URL", "_SECRET", "_TABLE", "_STORE_"}, func(part string) bool { return strings.Contains(name, part) }) {
			s.env[name] = value
		}
	}
	s.env["AWS_CONFIG_FILE"], s.env["AWS_SHARED_CREDENTIALS_FILE"] = "/dev/null", "/dev/null"
	for _, name := range resources.Queues() {
		q, err := queue.New(box.Host, name)
		if err != nil {
			return result, err
		}
		s.queues[name] = q
		if _, err := q.SQS.SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{
			QueueUrl: &q.URL, Attributes: map[string]string{"VisibilityTimeout": fmt.Sprint(resources.VisibilityTimeout.Seconds())},
		}); err != nil {
			return result, err
		}
	}
	return measure(s)
}

// newEvent is a new payment's event, with all that a report's row gives it.
func newEvent() monolithapi.Event {
	id := uuid.NewString()
	e := monolithapi.Event{
		Type: monolithapi.Settled, PaymentID: id, Merchant: "700/701", AmountCents: 125000,
		OccurredAt: time.Now().UTC().Truncate(time.Second), Processor: "profitstars", ProcessorRef: "T:" + id[:13],
	}
	e.EventID = e.ID()
	return e
}

// fill calls add for each batch of a backlog of n, with no latency added.
func (s *stage) fill(n int, add func(ctx context.Context, size int) error) error {
	s.AWS.SetLatency(0)
	defer s.AWS.SetLatency(awsLatency)
	batches, ctx := errgroup.WithContext(s.ctx)
	batches.SetLimit(16)
	for left := n; left > 0 && ctx.Err() == nil; left -= queue.MaxBatch {
		batches.Go(func() error { return add(ctx, min(left, queue.MaxBatch)) })
	}
	return batches.Wait()
}

// fillInbox leaves n events as the webhook Lambda would: a row and a ticket each.
func (s *stage) fillInbox(n int) error {
	in, err := inbox.New(s.Host, s.Store)
	if err != nil {
		return err
	}
	return s.fill(n, func(ctx context.Context, size int) error {
		tickets := make([]store.Dated, size)
		for i := range tickets {
			it, err := s.Store.Create(ctx, in.Event(store.StandardSource, newEvent()))
			if err != nil {
				return err
			}
			tickets[i].Key = it.Key
		}
		_, err := s.queues[resources.Events].Resend(ctx, tickets)
		return err
	})
}

// fillQueue sends n messages, each in a group of its own.
func (s *stage) fillQueue(name resources.Queue, n int, next func() any) error {
	q := s.queues[name]
	return s.fill(n, func(ctx context.Context, size int) error {
		in := &sqs.SendMessageBatchInput{QueueUrl: &q.URL}
		for i := range size {
			body, err := json.Marshal(next())
			if err != nil {
				return err
			}
			id := uuid.NewString()
			in.Entries = append(in.Entries, types.SendMessageBatchRequestEntry{
				Id: new(strconv.Itoa(i)), MessageBody: new(string(body)), MessageGroupId: &id, MessageDeduplicationId: &id,
			})
		}
		_, err := q.SQS.SendMessageBatch(ctx, in)
		return err
	})
}

// await returns once the condition holds, or with why ctx ended.
func await(ctx context.Context, condition func() bool) error {
	for !condition() {
		if !host.Sleep(ctx, 20*time.Millisecond) {
			return context.Cause(ctx)
		}
	}
	return nil
}

func (s *stage) awaitEmpty(name resources.Queue) error {
	return await(s.ctx, func() bool {
		depth, err := s.queues[name].Depth(s.ctx)
		return err == nil && depth == queue.Depth{}
	})
}

// calls counts the AWS calls so far, but for those of awaitEmpty.
func (s *stage) calls() (n int) {
	for action, count := range s.AWS.Calls() {
		if action != "GetQueueAttributes" {
			n += count
		}
	}
	return n
}
