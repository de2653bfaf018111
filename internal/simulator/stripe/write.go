package stripe

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/achrelay/achrelay/internal/simulator"
)

func (s *Simulator) createIntent(r request) reply {
	cents, err := strconv.ParseInt(r.form.Get("amount"), 10, 64)
	switch {
	case err != nil:
		return invalid("parameter_invalid_integer", "amount", "Invalid integer")
	case cents < 50:
		return invalid("amount_too_small", "amount", "Amount must be at least $0.50 usd")
	case cents > 99_999_999:
		return invalid("amount_too_large", "amount", "Amount must be no more than $999,999.99")
	}
	for param, only := range map[string]string{"currency": "usd", "confirm": "true", "payment_method_types[0]": bankAccount} {
		if r.form.Get(param) != only {
			return invalid("parameter_invalid", param, "The simulator takes only "+param+"="+only)
		}
	}
	for _, param := range []string{"customer", "payment_method"} {
		if r.form.Get(param) == "" {
			return invalid("parameter_missing", param, "Missing required param: "+param)
		}
	}
	in := &intent{
		Amount: cents, Customer: r.form.Get("customer"), Method: r.form.Get("payment_method"), Types: []string{bankAccount},
		Metadata: metadata(r.form), account: r.account, fate: simulator.FateOf(r.form.Get("payment_method")),
	}
	switches := s.config.Switches
	if s.befalls(in, switches.AbandonRate, "500 with the debit undone") {
		if switches.FinishAfter > 0 {
			s.after(switches.FinishAfter, in, func() { s.confirm(in) })
		}
		return broken
	}
	s.confirm(in)
	switch {
	case s.befalls(in, switches.FailRate, "500 after a debit"):
		return broken
	case in.Status == failed:
		decline := *in.Failure
		decline.Intent = in
		return refuse(http.StatusPaymentRequired, decline)
	}
	return ok(in)
}

func metadata(form url.Values) map[string]string {
	all := map[string]string{}
	for param := range form {
		if key, is := strings.CutPrefix(param, "metadata["); is {
			all[strings.TrimSuffix(key, "]")] = form.Get(param)
		}
	}
	return all
}

func (s *Simulator) cancelIntent(r request) reply {
	in := r.byID[r.id]
	if in == nil {
		return missing
	}
	unsent := in.Status == processing && s.now.Before(in.sentAt) && !s.config.Switches.NeverCancels
	if !unsent && in.Status != requiresAction && in.Status != failed {
		return refuse(http.StatusBadRequest, problem{
			Code: "payment_intent_unexpected_state", Intent: in, Message: "You cannot cancel this PaymentIntent because it has a status of " + in.Status,
		})
	}
	in.Failure = nil
	s.move(in, canceled, byRequest)
	return ok(in)
}

func (s *Simulator) createRefund(r request) reply {
	in := r.byID[r.form.Get("payment_intent")]
	switch {
	case in == nil:
		return missing
	case in.Status != succeeded:
		return refuse(http.StatusBadRequest, problem{Code: "charge_not_refundable", Message: "This PaymentIntent has no successful charge to refund"})
	case in.book.Refunds > 0:
		return refuse(http.StatusBadRequest, problem{Code: "charge_already_refunded", Message: "The charge has already been refunded"})
	case in.book.Returns > in.book.Recoveries:
		return refuse(http.StatusBadRequest, problem{Code: "charge_disputed", Message: "The charge has been charged back"})
	case r.form.Has("amount") && r.form.Get("amount") != strconv.FormatInt(in.Amount, 10):
		return invalid("parameter_invalid", "amount", "ACH refunds must be for the whole amount")
	}
	made := s.refund(in, metadata(r.form))
	if s.befalls(in, s.config.Switches.FailRate, "500 after a refund") {
		return broken
	}
	return ok(made)
}
