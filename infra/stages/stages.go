// Package stages reads and checks the settings file. schema.json holds each
// field's own rule, for editors too; rules.go holds those between fields.
package stages

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/achrelay/achrelay/internal/resources"
)

// The processors. Simulator may also stand in place of the monolith's URL.
const (
	ProfitStars = "profitstars"
	Stripe      = "stripe"
	Simulator   = "simulator"
)

// Stage is one whole copy of the system. docs/deploy.md explains each field.
type Stage struct {
	Name    string `json:"-"`
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
	// ProvedOn makes the stage a live one, which takes only builds that were
	// proved on the stage that it names.
	ProvedOn  string    `json:"proved_on,omitempty"`
	Processor Processor `json:"processor"`
	Monolith  Monolith  `json:"monolith,omitzero"`
	Webhooks  Webhooks  `json:"webhooks"`
	Workers   Workers   `json:"workers"`
	Network   Network   `json:"network"`
	Alarms    Alarms    `json:"alarms"`
	// Tuning passes settings through to every part.
	Tuning map[string]string `json:"tuning,omitempty"`
}

type Processor struct {
	Name     string `json:"name"`
	URL      string `json:"url,omitempty"`
	StoreID  string `json:"store_id,omitempty"`
	ClientID string `json:"client_id,omitempty"`
	TokenURL string `json:"token_url,omitempty"`
}

type Monolith struct {
	URL string `json:"url"`
	// MaxConcurrency caps the calls of all settlement tasks together.
	MaxConcurrency int `json:"max_concurrency,omitempty"`
}

type Webhooks struct {
	Sources []string `json:"sources"`
	// MaxConcurrency, if set, is the Lambda's reserved concurrency.
	MaxConcurrency int `json:"max_concurrency,omitempty"`
}

// Workers are numbers of tasks.
type Workers struct {
	SubmissionMin int `json:"submission_min,omitempty"`
	SubmissionMax int `json:"submission_max,omitempty"`
	Settlement    int `json:"settlement,omitempty"`
}

// Network names a VPC to join. Without one the stage makes its own.
type Network struct {
	NATGateways             int      `json:"nat_gateways,omitempty"`
	VPCID                   string   `json:"vpc_id,omitempty"`
	SubnetIDs               []string `json:"subnet_ids,omitempty"`
	MonolithSecurityGroupID string   `json:"monolith_security_group_id,omitempty"`
}

type Alarms struct {
	Emails     []string `json:"emails,omitempty"`
	RunbookURL string   `json:"runbook_url,omitempty"`
}

// Live reports whether the stage moves real money.
func (s Stage) Live() bool { return s.ProvedOn != "" }

// Shadow reports whether the stage only records.
func (s Stage) Shadow() bool { return resources.IsShadow(s.Name) }

// Simulated reports whether the stage runs the simulator as its processor.
func (s Stage) Simulated() bool { return s.Processor.Name == Simulator }

// Prefix starts the name of each of the stage's resources.
func (s Stage) Prefix() string { return "achrelay-" + s.Name }

// Parse reads a settings file, and returns its stages by name, checked.
func Parse(text []byte) ([]Stage, error) {
	var document map[string]any
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	data, err := conform(document)
	if err != nil {
		return nil, err
	}
	var byName map[string]Stage
	if err := json.Unmarshal(data, &byName); err != nil {
		return nil, err
	}
	var all []Stage
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s := byName[name]
		s.Name = name
		s, err := s.Checked()
		if _, known := byName[s.ProvedOn]; s.Live() && !known {
			err = errors.Join(err, s.fault("proved_on", "must name a stage in this file"))
		}
		all, faults = append(all, s), append(faults, err)
	}
	return all, errors.Join(faults...)
}

// Checked fills in the defaults, and returns an error for each field at fault.
func (s Stage) Checked() (Stage, error) {
	if s.Name == "live" {
		s.ProvedOn = cmp.Or(s.ProvedOn, "test")
	}
	if s.Processor.Name == Stripe {
		s.Processor.URL = cmp.Or(s.Processor.URL, "https://api.stripe.com")
	}
	if s.Network.VPCID == "" {
		s.Network.NATGateways = cmp.Or(s.Network.NATGateways, 1)
	}
	if s.Monolith.URL != "" {
		s.Monolith.MaxConcurrency = cmp.Or(s.Monolith.MaxConcurrency, 8)
	}
	s.Workers.Settlement = cmp.Or(s.Workers.Settlement, 1)
	s.Workers.SubmissionMin = cmp.Or(s.Workers.SubmissionMin, 1)
	s.Workers.SubmissionMax = cmp.Or(s.Workers.SubmissionMax, max(4, s.Workers.SubmissionMin))
	s.Alarms.RunbookURL = cmp.Or(s.Alarms.RunbookURL, "https://github.com/achrelay/achrelay/blob/main/docs/alarms.md")
	if _, err := conform(map[string]any{s.Name: s}); err != nil {
		return s, err
	}
	return s, s.contradictions()
}

//go:embed schema.json
var schemaText []byte

var schema = sync.OnceValue(func() *jsonschema.Schema {
	const name = "urn:achrelay:stages"
	compiler := jsonschema.NewCompiler()
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(schemaText))
	_ = compiler.AddResource(name, document) // a fault in either stops MustCompile
	return compiler.MustCompile(name)
})

// conform returns the document as JSON, if the schema allows it.
func conform(document map[string]any) ([]byte, error) {
	data, err := json.Marshal(document)
	if err != nil {
		return nil, fmt.Errorf("the file must hold only names, text and numbers: %w", err)
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](schema().Validate(instance)); ok {
		return nil, byField(invalid)
	}
	return data, nil
}

// byField gives one line for each fault, which starts with its field.
func byField(e *jsonschema.ValidationError) error {
	if len(e.Causes) == 0 {
		field := cmp.Or(strings.Join(e.InstanceLocation, "."), "stage names (up to 20 of a-z and 0-9)")
		return fmt.Errorf("%s: %s", field, e.BasicOutput().Error)
	}
	var faults []error
	for _, cause := range e.Causes {
		faults = append(faults, byField(cause))
	}
	return errors.Join(faults...)
}
