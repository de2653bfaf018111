package host

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/caarlos0/env/v11"
)

// Process returns the World of a deployed binary.
func Process(ctx context.Context) (World, error) {
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return World{}, fmt.Errorf("load the AWS settings: %w", err)
	}
	return World{Env: env.ToMap(os.Environ()), AWS: cfg, Transport: NewTransport(), Now: time.Now, Logs: os.Stdout, MetricLines: os.Stdout}, nil
}

// NewTransport keeps enough connections open for a busy worker. The default
// keeps two a host, and so would shake hands for nearly every call.
func NewTransport() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 0, 512
	// Under Puma's 20 s, so that a request never meets a closing connection.
	t.IdleConnTimeout = 15 * time.Second
	return t
}

// Must builds a component in this process, or exits saying which setting is
// at fault.
func Must[T any](construct func(context.Context, *Host) (T, error)) T {
	// Every part waits on the network, and has less than a core. A second
	// thread would spend a fifth more CPU time looking for work.
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	component, err := build(ctx, construct)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, "achrelay cannot start:", err)
		os.Exit(2)
	}
	return component
}

func build[T any](ctx context.Context, construct func(context.Context, *Host) (T, error)) (none T, err error) {
	world, err := Process(ctx)
	if err != nil {
		return none, err
	}
	h, err := New(world)
	if err != nil {
		return none, err
	}
	return construct(ctx, h)
}
