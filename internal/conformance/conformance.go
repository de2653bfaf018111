// Package conformance checks a monolith's endpoint from the outside, given
// only its URL and secret. docs/monolith.md describes the checks and the hook.
package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/achrelay/achrelay/monolithapi"
)

// Config says which monolith to check.
type Config struct {
	// URL is the monolith's base URL.
	URL string
	// Secret is its whsec_ signing secret, or a comma-separated list of them.
	Secret string
	// Transport defaults to [http.DefaultTransport].
	Transport http.RoundTripper
}

// A check returns nil, a [*Failure] or [errUnsupported].
type check struct {
	name  string
	about string
	// needs names the check that must have passed first.
	needs string
	run   func(*probe, context.Context) error
}

var checks = []check{
	{"ping", "answers a ping with its event_id", "", (*probe).ping},
	{"bad-signatures", "refuses a missing or wrong signature", "ping", (*probe).badSignatures},
	{"stale-signatures", "refuses a signed time that is far off", "ping", (*probe).staleSignatures},
	{"secret-rotation", "finds the good signature in a list", "ping", (*probe).secretRotation},
	{"raw-body", "verifies the bytes that were sent", "ping", (*probe).rawBody},
	{"unknown-payment", "answers 409 for a payment not yet committed", "ping", (*probe).unknownPayment},
	{"hook", "makes and reads test payments", "ping", (*probe).hook},
	{"forged-event", "books nothing for a wrongly signed event", "hook", (*probe).forgedEvent},
	{"repeats", "applies a repeated event once", "hook", (*probe).repeats},
	{"concurrent-repeats", "applies simultaneous copies once", "hook", (*probe).concurrentRepeats},
	{"concurrent-facts", "loses none of a payment's simultaneous events", "hook", (*probe).concurrentFacts},
	{"every-order", "reaches the same state and balance in every order", "hook", (*probe).everyOrder},
	{"void-before-payment", "keeps a void that overtakes its payment", "hook", (*probe).voidBeforePayment},
	{"unknown-fields", "ignores new fields and needs no optional one", "hook", (*probe).unknownFields},
	{"unknown-codes", "books a return whose code it has never seen", "hook", (*probe).unknownCodes},
	{"refusals", "answers 422 for an unknown type or another amount", "hook", (*probe).refusals},
	{"one-transaction", "rolls everything back when the ledger fails", "hook", (*probe).oneTransaction},
	{"time-limit", "answered every event within " + monolithapi.Timeout.String(), "ping", (*probe).timeLimit},
}

var errUnsupported = errors.New("the hook does not support the optional fail_once")

// Run runs every check in turn, and gives each result to progress, which may
// be nil. A monolith's faults are in the report: the error is for a bad Config
// or an ended context.
func Run(ctx context.Context, config Config, progress func(Result)) (Report, error) {
	p, err := newProbe(config)
	if err != nil {
		return Report{}, err
	}
	var report Report
	passed := map[string]bool{"": true}
	for _, c := range checks {
		result := Result{Check: c.name, About: c.about, Status: NotRun, Reason: "needs " + c.needs + " to pass"}
		if passed[c.needs] {
			result = c.judge(c.run(p, ctx))
		}
		if ctx.Err() != nil {
			return report, ctx.Err()
		}
		passed[c.name] = result.Status == Pass
		report.Results = append(report.Results, result)
		if progress != nil {
			progress(result)
		}
	}
	return report, nil
}

func (c check) judge(err error) Result {
	result := Result{Check: c.name, About: c.about, Status: Pass}
	if failure, ok := errors.AsType[*Failure](err); ok {
		result.Status, result.Failure = Fail, failure
	} else if errors.Is(err, errUnsupported) {
		result.Status, result.Reason = Unsupported, err.Error()
	} else if err != nil {
		result.Status, result.Reason = NotRun, err.Error()
	}
	return result
}

func newProbe(config Config) (*probe, error) {
	base, err := url.Parse(config.URL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, errors.New("the monolith's URL must start with http:// or https:// and name a host")
	}
	keyring, err := monolithapi.ParseKeyring(config.Secret)
	if err != nil {
		return nil, fmt.Errorf("the monolith's secret: %w", err)
	}
	return &probe{
		baseURL:   strings.TrimSuffix(config.URL, "/"),
		keyring:   keyring,
		transport: cmp.Or(config.Transport, http.DefaultTransport),
	}, nil
}
