package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// healthSetting names the loopback address of the health check. Without it a
// worker listens on nothing.
const healthSetting = "ACHRELAY_HEALTH_ADDRESS"

// healthTimeout is within the five seconds that ECS gives a check.
const healthTimeout = 4 * time.Second

// Serve is a worker's main: it runs the worker until SIGTERM or an interrupt.
// Given the argument "health" it checks on a running worker instead, since the
// image holds no other program that could.
func Serve[W interface{ Run(context.Context) }](construct func(context.Context, *Host) (W, error)) {
	if len(os.Args) > 1 {
		if err := checkHealth(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	Must(func(ctx context.Context, h *Host) (W, error) {
		worker, err := construct(ctx, h)
		if err != nil {
			return worker, err
		}
		return worker, serveHealth(ctx, h.Env[healthSetting])
	}).Run(ctx)
}

// serveHealth says that the worker has passed its start-up checks and still
// responds. It ignores the far side: a restart would not mend an outage there,
// and would roll back a good deploy.
func serveHealth(ctx context.Context, address string) error {
	if address == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%s: %w", healthSetting, err)
	}
	server := &http.Server{ReadHeaderTimeout: healthTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNoContent)
	})}
	go func() { _ = server.Serve(listener) }() // if it ends, the check fails
	return nil
}

func checkHealth(args []string) error {
	address := os.Getenv(healthSetting)
	if len(args) != 1 || args[0] != "health" || address == "" {
		return errors.New(`the only argument is "health", which needs ` + healthSetting)
	}
	resp, err := (&http.Client{Timeout: healthTimeout}).Get("http://" + address)
	if err != nil {
		return fmt.Errorf("unhealthy: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusNoContent {
		return fmt.Errorf("unhealthy: %s answered %s", address, resp.Status)
	}
	return nil
}
