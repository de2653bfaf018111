// Command monolith serves the example billing application against a running relay.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/caarlos0/env/v11"
	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/monolithapi"
)

type settings struct {
	Secret      string         `env:"ACHRELAY_MONOLITH_SECRET,notEmpty"`
	QueueURL    string         `env:"ACHRELAY_COMMANDS_QUEUE_URL,notEmpty"`
	DatabaseURL string         `env:"DATABASE_URL" envDefault:"monolith.db"`
	Listen      netip.AddrPort `env:"LISTEN_ADDRESS" envDefault:"127.0.0.1:3000"`
	TestHook    bool           `env:"TEST_HOOK"`
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := env.ParseAs[settings]()
	if err != nil {
		return err
	}
	if !s.Listen.Addr().IsLoopback() {
		return errors.New("LISTEN_ADDRESS must be a loopback address, because the pages have no sign-in")
	}
	keyring, err := monolithapi.ParseKeyring(s.Secret)
	if err != nil {
		return fmt.Errorf("ACHRELAY_MONOLITH_SECRET: %w", err)
	}
	aws, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return err
	}
	publisher := monolithapi.Publisher{SQS: sqs.NewFromConfig(aws), QueueURL: s.QueueURL}
	app, err := monolith.Open(ctx, monolith.Config{DatabaseURL: s.DatabaseURL, Keyring: keyring, Publish: publisher.Publish, TestHook: s.TestHook})
	if err != nil {
		return err
	}
	defer app.Close()
	if err := app.Seed(ctx); err != nil {
		return err
	}
	return serve(ctx, app, s.Listen.String())
}

func serve(ctx context.Context, app *monolith.App, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Printf("serving http://%s", listener.Addr())
	server := &http.Server{Handler: app.Handler(), ReadTimeout: 10 * time.Second}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(listener) })
	app.RunOutbox(ctx)
	_ = server.Close() // the relay repeats any event that this cuts off
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
