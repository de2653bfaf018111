package main

import (
	"context"
	"io"

	"github.com/achrelay/achrelay/internal/host"
)

// stageFlags choose the system that a command works on.
type stageFlags struct{}

// open joins the stage with the operator's own AWS credentials.
func (stageFlags) open(ctx context.Context, term terminal) (*host.Host, error) {
	world, err := host.Process(ctx)
	if err != nil {
		return nil, err
	}
	world.Logs, world.MetricLines = term.err, io.Discard
	return host.New(world)
}
