package stages

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// contradictions checks the rules that span fields.
func (s Stage) contradictions() error {
	p := s.Processor
	var faults []error
	for _, rule := range []struct {
		broken       bool
		field, wants string
	}{
		{s.Live() && s.Simulated(), "processor.name", "a live stage refuses the simulator"},
		{s.Live() && strings.HasPrefix(p.URL, "http:"), "processor.url", "must be https on a live stage"},
		{s.Live() && strings.HasPrefix(p.TokenURL, "http:"), "processor.token_url", "must be https on a live stage"},
		{s.Shadow() && s.Monolith != Monolith{}, "monolith", "a shadow stage has none"},
		{s.Shadow() && s.Network.MonolithSecurityGroupID != "", "network.monolith_security_group_id", "a shadow stage has no monolith"},
		{s.Shadow() && s.Simulated(), "processor.name", "a shadow stage reads the processor that your old path uses"},
		{s.Shadow() && s.Live(), "proved_on", "a shadow stage is never a live one"},
		{!s.Shadow() && s.Monolith == Monolith{}, "monolith", "is required, unless the stage's name starts with shadow"},
		{s.ProvedOn == s.Name, "proved_on", "must name another stage"},
		{s.Simulated() && p != Processor{Name: Simulator}, "processor", "the simulator takes only a name"},
		{s.Simulated() && !slices.Contains(s.Webhooks.Sources, ProfitStars), "webhooks.sources", "must hold profitstars, which the simulator sends"},
		{!s.Simulated() && s.Monolith.URL == Simulator, "monolith.url", "may be simulator only when processor.name is"},
		{p.Name == ProfitStars && p.URL == "", "processor.url", "is required for profitstars"},
		{p.Name == ProfitStars && (p.StoreID == "") == (p.ClientID == ""), "processor.store_id", "profitstars needs either it or client_id"},
		{p.Name == Stripe && p != Processor{Name: Stripe, URL: p.URL}, "processor", "stripe takes only a name and a url"},
		{s.Monolith.URL != "" && s.Monolith.MaxConcurrency < s.Workers.Settlement, "monolith.max_concurrency", "must be at least workers.settlement, since the tasks share it"},
		{s.Workers.SubmissionMax < s.Workers.SubmissionMin, "workers.submission_max", "must be at least submission_min"},
		{s.Network.VPCID != "" && s.Network.NATGateways != 0, "network.nat_gateways", "cannot go with vpc_id: a joined VPC brings its own"},
	} {
		if rule.broken {
			faults = append(faults, s.fault(rule.field, rule.wants))
		}
	}
	return errors.Join(faults...)
}

func (s Stage) fault(field, wants string) error { return fmt.Errorf("%s.%s: %s", s.Name, field, wants) }
