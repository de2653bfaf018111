package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/achrelay/achrelay/internal/console"
)

type consoleCommand struct {
	operatorFlags
	Port uint16 `help:"The loopback port. The default is a free one."`
}

func (consoleCommand) Help() string {
	return `It acts with your AWS credentials and under your name. The URL that it prints holds its token: keep it to yourself.

Example:

	achrelay console --port 8700`
}

func (c consoleCommand) Run(ctx context.Context, term terminal) error {
	o, err := c.operator(ctx, term)
	if err != nil {
		return err
	}
	if _, err := o.Pulse(ctx); err != nil { // wrong settings show here, and not in the browser
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", c.Port))
	if err != nil {
		return err
	}
	pages := console.New(o)
	server := &http.Server{Handler: pages, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	term.say("The console of stage %s is at %s", o.Stage(), pages.URL("http://"+listener.Addr().String()))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
