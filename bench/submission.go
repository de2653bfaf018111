package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/monolithapi"
)

const processorLatency = 300 * time.Millisecond

func (b *bench) submission(ctx context.Context) error {
	table("Submission to a processor that takes 300 ms", "Concurrency", "Debits", "Limit", "achrelay", "Share", "Target")
	for _, concurrency := range []int{16, 64} {
		n := concurrency * b.scaled(40)
		calls, err := staged(ctx, func(s *stage) (spans, error) {
			return s.submit(n, b.binary("submission", settings{
				"ACHRELAY_PROCESSOR_MAX_CONCURRENCY": strconv.Itoa(concurrency), "ACHRELAY_PROCESSOR_MAX_RATE": "5000",
			}))
		})
		if err != nil {
			return err
		}
		limit, rate := float64(concurrency)/processorLatency.Seconds(), float64(n)/calls.elapsed().Seconds()
		row(strconv.Itoa(concurrency), strconv.Itoa(n), perSecond.of(limit), perSecond.of(rate), percent.of(100*rate/limit), percent.atLeast(100*rate/limit, 90))
	}
	return nil
}

// submit has n debits sent, and returns the processor's calls.
func (s *stage) submit(n int, worker program) (spans, error) {
	processor := profitstars.New(profitstars.Config{Day: time.Hour})
	var calls record
	url, err := s.Serve(s.ctx, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.add(pool(nil).serve(processorLatency))
		processor.ServeHTTP(w, r)
	}))
	if err != nil {
		return nil, err
	}
	s.env[sandbox.ProcessorURL] = url + "/PV/"
	if err := s.fillQueue(resources.Commands, n, func() any {
		return monolithapi.Command{Action: monolithapi.Debit, PaymentID: uuid.NewString(), Merchant: "700/701", AmountCents: 125000, Account: "acct-42"}
	}); err != nil {
		return nil, err
	}
	if _, err := s.start(worker); err != nil {
		return nil, err
	}
	if err := s.awaitEmpty(resources.Commands); err != nil {
		return nil, err
	}
	if taken := len(processor.Books()); taken != n {
		return nil, fmt.Errorf("the processor has %d of %d debits", taken, n)
	}
	return calls.all(), nil
}
