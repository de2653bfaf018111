// Package release is what passes between a stack and the CLI: the settings that
// a stage publishes, and the proof that a build works there. It links no CDK.
package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Parameter names the SSM parameter that holds a stage's settings, as one JSON
// object. Secrets are in it only as ARNs.
func Parameter(stage string) string { return "/achrelay/" + stage + "/settings" }

// The settings that a stage publishes besides those of its parts.
const (
	BuildSetting      = "ACHRELAY_BUILD"
	WebhookURLSetting = "ACHRELAY_WEBHOOK_URL"
	// LiveSetting and SimulatedSetting are "true" or "false".
	LiveSetting      = "ACHRELAY_LIVE"
	SimulatedSetting = "ACHRELAY_SIMULATED"
)

// Result is the outcome of one check.
type Result struct {
	Check  string `json:"check"`
	Passed bool   `json:"passed"`
	// Detail is what was seen, and Mend what to do about a fault.
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

// Proof is the report of a build's run on a stage. It holds no secret, so it can
// go to the provider.
type Proof struct {
	Stage     string    `json:"stage"`
	Build     string    `json:"build,omitempty"`
	Processor string    `json:"processor"`
	At        time.Time `json:"at"`
	Results   []Result  `json:"results"`
}

// Passed reports whether there were checks, and all of them passed.
func (p Proof) Passed() bool {
	return len(p.Results) > 0 && !slices.ContainsFunc(p.Results, func(r Result) bool { return !r.Passed })
}

func proofPath(dir, stage, build string) string { return filepath.Join(dir, stage+"-"+build+".json") }

// Save writes the proof where [Proved] looks for it, and returns its path.
func (p Proof) Save(dir string) (string, error) {
	data, err := json.MarshalIndent(p, "", "  ")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path := proofPath(dir, p.Stage, p.Build)
	return path, os.WriteFile(path, append(data, '\n'), 0o644)
}

// Proved reports whether dir holds proof that a build passed on a stage.
func Proved(dir, stage, build string) (bool, error) {
	path := proofPath(dir, stage, build)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var p Proof
	if err := json.Unmarshal(data, &p); err != nil {
		return false, fmt.Errorf("%s is not a proof: %w", path, err)
	}
	return p.Stage == stage && p.Build == build && p.Passed(), nil
}

// BuildTags leave out what no deployed binary uses. gRPC's debug pages come with
// the trace exporter, and their templates would keep every method in the binary.
const BuildTags = "lambda.norpc,grpcnotrace"
