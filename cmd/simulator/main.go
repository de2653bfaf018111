// Command simulator is the processor of a stage that has no vendor account. It
// also stands in for a monolith, by accepting every well-signed event.
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/monolithapi"
)

type settings struct {
	Address string `env:"ACHRELAY_SIMULATOR_ADDRESS,notEmpty"`
	// Day's default settles a payment in a minute.
	Day        time.Duration `env:"ACHRELAY_SIMULATOR_DAY" envDefault:"30s"`
	StoreID    int64         `env:"ACHRELAY_PROFITSTARS_STORE_ID,notEmpty"`
	WebhookURL host.URL      `env:"ACHRELAY_WEBHOOK_URL,notEmpty"`
}

type service struct {
	host      *host.Host
	listener  net.Listener
	processor *profitstars.Simulator
	keyring   host.Secret[monolithapi.Keyring]
}

func main() { host.Serve(open) }

func open(ctx context.Context, h *host.Host) (*service, error) {
	var s settings
	if err := h.Read(&s); err != nil {
		return nil, err
	}
	storeKey, err := firstSecret(ctx, h, "ACHRELAY_PROFITSTARS_STORE_KEY")
	if err != nil {
		return nil, err
	}
	webhookSecret, err := firstSecret(ctx, h, "ACHRELAY_PROFITSTARS_WEBHOOK_SECRET")
	if err != nil {
		return nil, err
	}
	keyring, err := host.ReadSecret(ctx, h, "ACHRELAY_MONOLITH_SECRET", monolithapi.ParseKeyring)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Address)
	if err != nil {
		return nil, fmt.Errorf("ACHRELAY_SIMULATOR_ADDRESS: %w", err)
	}
	return &service{host: h, listener: listener, keyring: keyring, processor: profitstars.New(profitstars.Config{
		Day: s.Day, StoreID: s.StoreID, StoreKey: storeKey, Transport: h.Transport,
		WebhookURL: strings.TrimSuffix(string(s.WebhookURL), "/") + "/webhooks/profitstars", WebhookSecret: webhookSecret,
		// The reconciler keeps real time, so reports must reach back real days.
		Switches: profitstars.Switches{MaxLookback: 7 * 24 * time.Hour},
	})}, nil
}

// firstSecret reads the first of a list, once: a rotation needs a restart.
func firstSecret(ctx context.Context, h *host.Host, setting string) (string, error) {
	secret, err := host.ReadSecret(ctx, h, setting, func(list string) (string, error) {
		first, _, _ := strings.Cut(list, ",")
		return strings.TrimSpace(first), nil
	})
	if err != nil {
		return "", err
	}
	return secret(ctx)
}

func (s *service) Run(ctx context.Context) {
	routes := http.NewServeMux()
	routes.Handle("/", s.processor)
	routes.HandleFunc(monolithapi.EventsPath, s.acceptEvent)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go s.processor.Run(ctx)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	s.host.Log.Info("the simulator stopped", "reason", server.Serve(s.listener))
}

func (s *service) acceptEvent(w http.ResponseWriter, r *http.Request) {
	keyring, err := s.keyring(r.Context())
	if err != nil {
		http.Error(w, "the signing secret cannot be read", http.StatusServiceUnavailable)
		return
	}
	monolithapi.Handler{Keyring: keyring, Log: s.host.Log, Apply: func(_ context.Context, e monolithapi.Event) error {
		s.host.Log.Info("the stand-in monolith took an event", "payment_id", e.PaymentID, "type", e.Type)
		return nil
	}}.ServeHTTP(w, r)
}
