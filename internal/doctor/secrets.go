package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/source"
	"github.com/achrelay/achrelay/workers/settlement"
)

// vendorSecrets are those whose value only the vendor can give.
var vendorSecrets = []string{
	"ACHRELAY_PROFITSTARS_STORE_KEY", "ACHRELAY_PROFITSTARS_CLIENT_KEY", "ACHRELAY_STRIPE_API_KEY", "ACHRELAY_STRIPE_WEBHOOK_SECRET",
}

const mendSetting = "Correct the setting that it names. On AWS, change stages.yaml and deploy, or for a secret use `aws secretsmanager put-secret-value`."

// secretChecks read the settings and secrets with the code that starts each part.
func (d *doctor) secretChecks() []check {
	checks := []check{
		{"processor settings", mendSetting, func(ctx context.Context) (string, error) {
			_, settings, err := adapters.Open(ctx, d.host)
			return settings.Name + ", with a key (`achrelay merchant check` signs in with it)", err
		}},
		{"monolith settings", mendSetting, func(ctx context.Context) (string, error) {
			_, settings, err := settlement.Monolith(ctx, d.host)
			return fmt.Sprintf("a signing secret, and %d calls at once from each worker", settings.MaxConcurrency), err
		}},
		{"webhook secrets", mendSetting, d.webhookSecrets},
	}
	if d.deployed() && !d.is(release.SimulatedSetting) {
		checks = append(checks, check{"vendor's secrets", "Store the vendor's value with `aws secretsmanager put-secret-value`. It needs no deploy.", d.vendorSecrets})
	}
	return checks
}

// sources are those that are on.
func (d *doctor) sources() (on []source.Source) {
	for _, s := range source.All() {
		if _, set := d.host.Env[s.Setting()]; set {
			on = append(on, s)
		}
	}
	return on
}

func (d *doctor) webhookSecrets(ctx context.Context) (string, error) {
	var names []string
	for _, s := range d.sources() {
		if _, err := host.ReadSecret(ctx, d.host, s.Setting(), s.ParseSecrets); err != nil {
			return "", err
		}
		names = append(names, s.Name)
	}
	if names == nil {
		return "", errors.New("no source is on: set ACHRELAY_<SOURCE>_WEBHOOK_SECRET")
	}
	return strings.Join(names, ", "), nil
}

// vendorSecrets finds a secret that still has only the version it was made with.
func (d *doctor) vendorSecrets(ctx context.Context) (string, error) {
	client := secretsmanager.NewFromConfig(d.host.AWS)
	for _, setting := range vendorSecrets {
		arn := d.host.Env[setting]
		if !strings.HasPrefix(arn, "arn:") {
			continue
		}
		secret, err := client.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &arn})
		if err != nil {
			return "", fmt.Errorf("%s: %w", setting, err)
		}
		if len(secret.VersionIdsToStages) < 2 {
			return "", fmt.Errorf("%s still holds the random value that the stack gave it", *secret.Name)
		}
	}
	return "set since the stack made them", nil
}
