package host

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Serve is a worker's main: it runs the worker until SIGTERM or an interrupt.
func Serve[W interface{ Run(context.Context) }](construct func(context.Context, *Host) (W, error)) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	Must(construct).Run(ctx)
}
