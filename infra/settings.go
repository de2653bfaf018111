package infra

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/infra/stages"
	"github.com/achrelay/achrelay/internal/resources"
)

// A group is the settings that a part needs to deal with one party.
type group int

const (
	common group = iota
	processorSettings
	monolithSettings
	webhookSettings
)

// A setting is one environment variable. That of a secret holds its ARN, and a
// part that is given it may read that secret.
type setting struct {
	name   string
	value  *string
	secret string // its name in Secrets Manager
}

func plain(name, value string) setting { return setting{name: name, value: &value} }

func (r *Relay) addSettings() {
	shared := []setting{plain("ACHRELAY_STAGE", r.stage.Name), {name: resources.TableSetting, value: r.table.TableName()}}
	for _, q := range resources.Queues() {
		shared = append(shared, setting{name: q.Setting(), value: r.queues[q].QueueUrl()})
	}
	for _, name := range slices.Sorted(maps.Keys(r.stage.Tuning)) {
		shared = append(shared, plain(name, r.stage.Tuning[name]))
	}
	r.settings = map[group][]setting{common: shared, processorSettings: r.processor(), monolithSettings: r.monolith()}
	for _, source := range r.stage.Webhooks.Sources {
		_, secret := r.secret("ACHRELAY_" + strings.ToUpper(source) + "_WEBHOOK_SECRET")
		r.settings[webhookSettings] = append(r.settings[webhookSettings], secret)
	}
}

func (r *Relay) processor() []setting {
	p := r.stage.Processor
	if r.stage.Simulated() {
		p = stages.Processor{Name: stages.ProfitStars, URL: r.simulatorURL() + "/PV/", StoreID: "1001"}
	}
	prefix := "ACHRELAY_" + strings.ToUpper(p.Name) + "_"
	settings := []setting{plain("ACHRELAY_PROCESSOR", p.Name), plain(prefix+"URL", p.URL)}
	key := "API_KEY"
	switch {
	case p.StoreID != "":
		key, settings = "STORE_KEY", append(settings, plain(prefix+"STORE_ID", p.StoreID))
	case p.ClientID != "":
		key, settings = "CLIENT_KEY", append(settings, plain(prefix+"CLIENT_ID", p.ClientID), plain(prefix+"TOKEN_URL", p.TokenURL))
	}
	_, secret := r.secret(prefix + key)
	return append(settings, secret)
}

func (r *Relay) monolith() []setting {
	if r.stage.Shadow() {
		return nil
	}
	url := r.stage.Monolith.URL
	if url == stages.Simulator {
		url = r.simulatorURL()
	}
	var secret setting
	r.MonolithSecret, secret = r.secret("ACHRELAY_MONOLITH_SECRET")
	r.output("MonolithSecretArn", "The secret that the monolith verifies events with", secret.value)
	share := r.stage.Monolith.MaxConcurrency / r.stage.Workers.Settlement // rounded down, to keep within the cap
	return []setting{plain("ACHRELAY_MONOLITH_URL", url), plain("ACHRELAY_MONOLITH_MAX_CONCURRENCY", strconv.Itoa(share)), secret}
}

// secret makes a secret with a random value, which is valid base64 and so a
// valid signing key. Where a vendor issues the value, an operator replaces it.
func (r *Relay) secret(name string) (awssecretsmanager.ISecret, setting) {
	short := strings.ToLower(strings.TrimPrefix(name, "ACHRELAY_"))
	stored := "achrelay/" + r.stage.Name + "/" + short
	secret := awssecretsmanager.NewSecret(r.Construct, new(title(short)), &awssecretsmanager.SecretProps{
		SecretName:  &stored,
		Description: &name,
		// Any change here would overwrite every stage's secrets with new values.
		GenerateSecretString: &awssecretsmanager.SecretStringGenerator{PasswordLength: new(44.0), ExcludePunctuation: new(true)},
	})
	excuse(secret, "SMG4", "The other party must change it in step, so a person rotates it. The relay follows within a minute.")
	return secret, setting{name: name, value: secret.SecretArn(), secret: stored}
}

// settingsOf lists the settings in some groups, after the common ones.
func (r *Relay) settingsOf(groups ...group) []setting {
	settings := slices.Clone(r.settings[common])
	for _, g := range groups {
		settings = append(settings, r.settings[g]...)
	}
	return settings
}

func environment(settings []setting) *map[string]*string {
	env := map[string]*string{}
	for _, s := range settings {
		env[s.name] = s.value
	}
	return &env
}

// publishSettings is what the CLI's --stage reads.
func (r *Relay) publishSettings() {
	settings := append(r.settingsOf(processorSettings, monolithSettings, webhookSettings),
		setting{name: release.WebhookURLSetting, value: r.WebhookURL},
		plain(release.BuildSetting, r.build.ID),
		plain(release.LiveSetting, strconv.FormatBool(r.stage.Live())),
		plain(release.SimulatedSetting, strconv.FormatBool(r.stage.Simulated())),
	)
	parameter := awsssm.NewStringParameter(r.Construct, new("Settings"), &awsssm.StringParameterProps{
		ParameterName: new(release.Parameter(r.stage.Name)),
		StringValue:   r.stack.ToJsonString(environment(settings), nil),
	})
	// Last, so that a proof never names a build that is not yet running.
	parameter.Node().AddDependency(r.running...)
}
