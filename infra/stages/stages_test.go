package stages_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/infra/stages"
)

const good = `
test:
  processor: {name: simulator}
  monolith: {url: simulator}
  webhooks: {sources: [profitstars, standard]}
live:
  processor: {name: profitstars, url: "https://vendor.example/PV/", store_id: "7"}
  monolith: {url: "https://billing.example"}
  webhooks: {sources: [profitstars]}
`

func TestAStageNamedLiveIsLiveWithoutBeingTold(t *testing.T) {
	all, err := stages.Parse([]byte(good))
	require.NoError(t, err)
	require.Len(t, all, 2)
	assert.Equal(t, "test", all[0].ProvedOn)
	assert.True(t, all[0].Live())
	assert.False(t, all[1].Live())
}

func TestAWrongFileNamesItsField(t *testing.T) {
	const vendor, monolith = `{name: profitstars, url: "https://vendor.example/PV/", store_id: "7"}`, `{url: "https://billing.example"}`
	for _, c := range []struct{ old, new, want string }{
		{vendor, `{name: simulator}`, "live.processor.name: a live stage refuses the simulator"},
		{vendor, `{name: acme}`, "live.processor.name: value must be one of"},
		{vendor, `{name: profitstars, store_id: "7"}`, "live.processor.url: is required"},
		{vendor, `{name: stripe, store_id: "7"}`, "live.processor: stripe takes only"},
		{`, store_id: "7"`, ``, "live.processor.store_id:"},
		{`store_id: "7"`, `store_id: 7`, "live.processor.store_id: got number, want string"},
		{`store_id: "7"`, `client_id: "c"`, "token_url"},
		{`store_id: "7"`, `store_id: "7", store_key: hunter2`, "live.processor: additional properties 'store_key' not allowed"},
		{"https://vendor", "http://vendor", "live.processor.url: must be https"},
		{monolith, `{}`, "live.monolith: missing property 'url'"},
		{monolith, `{url: billing.example}`, "live.monolith.url:"},
		{monolith, `{url: simulator}`, "live.monolith.url: may be simulator only"},
		{monolith, `{url: "https://b.example", max_concurrency: 0}`, "live.monolith.max_concurrency:"},
		{monolith, `{url: "https://b.example", max_concurrency: many}`, "live.monolith.max_concurrency: got string, want integer"},
		{"[profitstars]", "[]", "live.webhooks.sources:"},
		{"[profitstars, standard]", "[standard]", "test.webhooks.sources: must hold profitstars"},
		{"live:", "live:\n  workers: {settlement: 9}", "live.monolith.max_concurrency: must be at least"},
		{"live:", "live:\n  workers: {submission_min: 3, submission_max: 2}", "live.workers.submission_max:"},
		{"live:", "live:\n  proved_on: staging", "live.proved_on: must name a stage"},
		{"live:", "live:\n  proved_on: live", "live.proved_on: must name another"},
		{"live:", "live:\n  account: 111122223333", "live.account: got number, want string"},
		{"live:", "live:\n  network: {vpc_id: vpc-1}", "subnet_ids"},
		{"live:", "live:\n  network: {vpc_id: vpc-1, subnet_ids: [subnet-1], nat_gateways: 1}", "live.network.nat_gateways:"},
		{"live:", "live:\n  tuning: {ACHRELAY_MONOLITH_SECRET: hunter2}", "live.tuning: additional properties 'ACHRELAY_MONOLITH_SECRET'"},
		{"live:", "live:\n  tuning: {ACHRELAY_BACKOFF: soon}", "live.tuning.ACHRELAY_BACKOFF:"},
		{"live:", "Live_2:", "stage names"},
		{"live:", "test:", `mapping key "test" already defined`},
	} {
		t.Run(c.want, func(t *testing.T) {
			require.Contains(t, good, c.old)
			_, err := stages.Parse([]byte(strings.Replace(good, c.old, c.new, 1)))
			require.ErrorContains(t, err, c.want)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func FuzzParse(f *testing.F) {
	example, err := os.ReadFile("../../stages.yaml")
	require.NoError(f, err)
	for _, seed := range []string{good, string(example), "", "- 1", "a: {1: 2}", "a: .inf"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		all, err := stages.Parse(text)
		if err != nil {
			return
		}
		require.NotEmpty(t, all)
		for _, s := range all {
			again, err := s.Checked()
			require.NoError(t, err)
			assert.Equal(t, s, again)
			assert.False(t, s.Live() && s.Simulated())
		}
	})
}
