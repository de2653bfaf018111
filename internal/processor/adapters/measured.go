package adapters

import (
	"context"
	"errors"
	"time"

	"github.com/achrelay/achrelay/internal/metrics"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/tracing"
	"github.com/achrelay/achrelay/monolithapi"
)

// measured bounds and times each call, and marks its errors as the processor's.
type measured struct {
	processor.Processor
	metrics *metrics.Recorder
	timeout time.Duration
}

func (m measured) call(ctx context.Context, name string, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()
	ctx, end := tracing.Call(ctx, "processor "+name)
	start := time.Now()
	err := do(ctx)
	end(err)
	m.metrics.Time(resources.ProcessorLatency, time.Since(start))
	return m.mark(name, err)
}

func (m measured) mark(name string, err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, processor.ErrPending) && !errors.Is(err, processor.ErrTooLate) { // those are answers
		m.metrics.Add(resources.ProcessorFailures, 1)
	}
	return &processor.CallError{Call: name, Err: err}
}

func (m measured) Lookup(ctx context.Context, q processor.Query) (p processor.Payment, err error) {
	err = m.call(ctx, "lookup", func(ctx context.Context) error { p, err = m.Processor.Lookup(ctx, q); return err })
	return p, err
}

func (m measured) Submit(ctx context.Context, c monolithapi.Command) (p processor.Payment, err error) {
	err = m.call(ctx, string(c.Action), func(ctx context.Context) error { p, err = m.Processor.Submit(ctx, c); return err })
	return p, err
}

func (m measured) Void(ctx context.Context, p processor.Payment) error {
	return m.call(ctx, "void", func(ctx context.Context) error { return m.Processor.Void(ctx, p) })
}

func (m measured) Refund(ctx context.Context, p processor.Payment) error {
	return m.call(ctx, "refund", func(ctx context.Context) error { return m.Processor.Refund(ctx, p) })
}

func (m measured) Ping(ctx context.Context) error { return m.call(ctx, "ping", m.Processor.Ping) }

func (m measured) Check(ctx context.Context, merchant string) error {
	return m.call(ctx, "check", func(ctx context.Context) error { return m.Processor.Check(ctx, merchant) })
}

// Report may take minutes, so its caller bounds it.
func (m measured) Report(ctx context.Context, merchant string, from, to time.Time) (processor.Report, error) {
	report, err := m.Processor.Report(ctx, merchant, from, to)
	return report, m.mark("report", err)
}
