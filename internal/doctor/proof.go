package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/google/uuid"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/money"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const proofCents = 100

// proof sends one debit through the stage and voids it, so that nothing is paid.
type proof struct {
	*doctor
	commands *queue.Queue
	debit    monolithapi.Command
	// settling is a second debit, which only the simulator settles within minutes.
	settling *monolithapi.Command
}

func newProof(d *doctor) (*proof, error) {
	debit := func(merchant, account string) monolithapi.Command {
		return monolithapi.Command{Action: monolithapi.Debit, PaymentID: uuid.NewString(), Merchant: merchant, Account: account, AmountCents: proofCents}
	}
	p := &proof{doctor: d, debit: debit(d.Merchant, d.Account)}
	switch {
	case d.is(release.LiveSetting):
		return nil, errors.New("--prove sends a debit, so a live stage refuses it")
	case d.host.Env[release.WebhookURLSetting] == "":
		return nil, errors.New("--prove needs " + release.WebhookURLSetting)
	case d.Merchant != "":
	case d.is(release.SimulatedSetting) || d.host.Stage == "local":
		p.debit, p.settling = debit("700/701", "acct-slow"), new(debit("700/701", "acct-ok"))
	default:
		return nil, errors.New("--prove needs the vendor's test --merchant and --account")
	}
	err := p.debit.Validate()
	if err == nil {
		p.commands, err = queue.New(d.host, resources.Commands)
	}
	return p, err
}

func (p *proof) steps() []check {
	trace := func(c monolithapi.Command) string {
		return "`achrelay trace " + c.PaymentID + "` shows where it stopped."
	}
	unvoided := trace(p.debit) + " The debit has not been voided: void it at the vendor."
	steps := []check{{"debit", unvoided, p.submit}, {"duplicate debit", unvoided, p.repeat}, {"void", unvoided, p.void}}
	steps = append(steps, p.webhookSteps()...)
	steps = append(steps, check{"delivery", mendMonolith, func(ctx context.Context) (string, error) {
		return p.delivered(ctx, p.debit, monolithapi.Voided)
	}})
	if p.settling != nil {
		steps = append(steps, check{"settlement", trace(*p.settling), p.settle})
	}
	return steps
}

func (p *proof) submit(ctx context.Context) (string, error) {
	e, err := p.outcome(ctx, p.debit)
	if err == nil && e.Type != monolithapi.Submitted && e.Type != monolithapi.Held {
		err = unwanted(e)
	}
	return fmt.Sprintf("payment %s of %s was %s", p.debit.PaymentID, money.Dollars(proofCents), e.Type), err
}

func (p *proof) repeat(ctx context.Context) (string, error) {
	key := store.CommandKey(p.debit.PaymentID, p.debit.Action)
	before, err := p.store.Get(ctx, key)
	if err != nil {
		return "", err
	}
	if err := p.send(ctx, p.debit); err != nil {
		return "", err
	}
	return "known as a copy, with no second call to the processor", await(ctx, func() error {
		switch after, err := p.store.Get(ctx, key); {
		case err != nil:
			return err
		case after.Journal.Calls != before.Journal.Calls:
			return errors.New("the processor was called again")
		case after.Copies == before.Copies:
			return fmt.Errorf("%w: no worker has taken the copy", errWaiting)
		}
		return nil
	})
}

func (p *proof) void(ctx context.Context) (string, error) {
	e, err := p.outcome(ctx, monolithapi.Command{Action: monolithapi.Void, PaymentID: p.debit.PaymentID, Merchant: p.debit.Merchant})
	if err == nil && e.Type != monolithapi.Voided {
		err = unwanted(e)
	}
	return "the processor cancelled it", err
}

func (p *proof) settle(ctx context.Context) (string, error) {
	if _, err := p.outcome(ctx, *p.settling); err != nil {
		return "", err
	}
	answer, err := p.delivered(ctx, *p.settling, monolithapi.Settled)
	return "payment " + p.settling.PaymentID + " settled, and " + answer, err
}

func unwanted(e monolithapi.Event) error {
	return fmt.Errorf("it ended as %s: %s %s", e.Type, e.Code, e.Reason)
}

// send uses a new de-duplication id, so that a copy meets the relay's own
// defence and not that of SQS.
func (p *proof) send(ctx context.Context, c monolithapi.Command) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	_, err = p.commands.SQS.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: &p.commands.URL, MessageBody: new(string(body)), MessageGroupId: &c.PaymentID, MessageDeduplicationId: new(uuid.NewString()),
	})
	return err
}

// outcome sends a command, and returns the first event that it ends in.
func (p *proof) outcome(ctx context.Context, c monolithapi.Command) (e monolithapi.Event, err error) {
	if err := p.send(ctx, c); err != nil {
		return e, err
	}
	err = await(ctx, func() error {
		switch it, err := p.store.Get(ctx, store.CommandKey(c.PaymentID, c.Action)); {
		case err != nil:
			return err
		case it == nil || it.State != store.Done || len(it.Journal.Outcome) == 0:
			return fmt.Errorf("%w: the %s %s", errWaiting, c.Action, standing(it))
		default:
			e = it.Journal.Outcome[0]
			return nil
		}
	})
	return e, err
}

// delivered takes any of the contract's replies: a real monolith has never
// heard of the proof's payment.
func (p *proof) delivered(ctx context.Context, c monolithapi.Command, fact monolithapi.EventType) (answer string, err error) {
	err = await(ctx, func() error {
		switch it, err := p.store.Get(ctx, store.FactKey(c.PaymentID, fact)); {
		case err != nil:
			return err
		case it != nil && it.State == store.Done:
			answer = "the monolith accepted the event"
		case it != nil && (it.Strikes[store.MonolithNotYet].Count > 0 || it.Cause == store.MonolithRefused):
			answer = "the monolith answered that it has no such payment"
		default:
			return fmt.Errorf("%w: the %s event %s", errWaiting, fact, standing(it))
		}
		return nil
	})
	return answer, err
}

// tidy withdraws the events that the monolith will never take.
func (p *proof) tidy(ctx context.Context) {
	for _, c := range []*monolithapi.Command{&p.debit, p.settling} {
		if c == nil {
			continue
		}
		story, _ := p.store.Story(context.WithoutCancel(ctx), c.PaymentID)
		for _, it := range story {
			if it.Event != nil {
				p.withdraw(ctx, it.Key)
			}
		}
	}
}
