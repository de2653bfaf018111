package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"github.com/achrelay/achrelay/internal/simulator"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/internal/simulator/stripe"
)

// Simulator is what every simulated processor can tell.
type Simulator interface {
	Books() map[string]simulator.Book
	Idle() bool
}

// ProcessorAddress is the URL of the processor in use, simulated or not.
func (s *Sandbox) ProcessorAddress() string {
	return s.Env["ACHRELAY_"+strings.ToUpper(s.Env[ProcessorName])+"_URL"]
}

func (s *Sandbox) startProcessor(ctx context.Context) error {
	switch name := s.Env[ProcessorName]; {
	case s.ProcessorAddress() != "":
		return nil
	case name == "profitstars":
		return s.startProfitStars(ctx)
	case name == "stripe":
		return s.startStripe(ctx)
	default:
		return fmt.Errorf("%s is %q, and must be profitstars or stripe", ProcessorName, name)
	}
}

func (s *Sandbox) startProfitStars(ctx context.Context) error {
	id, err := strconv.ParseInt(s.Env[storeID], 10, 64)
	if err != nil {
		return fmt.Errorf("%s must be a number", storeID)
	}
	s.Processor = profitstars.New(profitstars.Config{
		Now: s.Clock.Now, Day: cmp.Or(s.opts.Day, defaultDay), StoreID: id, StoreKey: s.Env[storeKey],
		WebhookURL: s.Env[WebhookURL] + "/webhooks/profitstars", WebhookSecret: s.firstSecret(HintSecret),
		Transport: s.Transport(Processor), Seed: s.opts.Seed, Switches: s.opts.Switches,
	})
	s.Simulator = s.Processor
	s.Go(s.Processor.Run)
	url, err := s.Serve(ctx, s.Processor)
	s.Env[ProcessorURL] = url + "/PV/"
	return err
}

func (s *Sandbox) startStripe(ctx context.Context) (err error) {
	s.Env[stripeKey] = cmp.Or(s.Env[stripeKey], "sk_simulated_"+rand.Text())
	s.Stripe = stripe.New(stripe.Config{
		Now: s.Clock.Now, Day: cmp.Or(s.opts.Day, defaultDay), Key: s.firstSecret(stripeKey),
		WebhookURL: s.Env[WebhookURL] + "/webhooks/stripe", WebhookSecret: s.firstSecret(StripeSecret),
		Transport: s.Transport(Processor), Seed: s.opts.Seed, Switches: s.opts.StripeSwitches,
	})
	s.Simulator = s.Stripe
	s.Go(s.Stripe.Run)
	s.Env[StripeURL], err = s.Serve(ctx, s.Stripe)
	return err
}

func (s *Sandbox) firstSecret(setting string) string {
	secret, _, _ := strings.Cut(s.Env[setting], ",")
	return strings.TrimSpace(secret)
}
