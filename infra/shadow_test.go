package infra_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/infra/stages"
)

func TestAShadowStageRunsNoLiveWorkerAndHasNoMonolith(t *testing.T) {
	shadow := stage(t, "shadow")
	var families []any
	for _, task := range shadow.all("ECS::TaskDefinition") {
		families = append(families, task.get("Family"))
	}
	assert.ElementsMatch(t, []any{"achrelay-shadow-shadow-submission", "achrelay-shadow-shadow-settlement"}, families)
	assert.NotContains(t, shadow.text, "ACHRELAY_MONOLITH")
	assert.NotContains(t, stage(t, "live").text, "shadow")
}

func TestNoSingleSlipMakesAShadowStageLive(t *testing.T) {
	misnamed, withMonolith := settingsOf(t, "shadow"), settingsOf(t, "shadow")
	misnamed.Name, withMonolith.Monolith = "shadwo", stages.Monolith{URL: "https://billing.example"}
	_, err := misnamed.Checked()
	assert.ErrorContains(t, err, "shadwo.monolith: is required")
	_, err = withMonolith.Checked()
	assert.ErrorContains(t, err, "shadow.monolith: a shadow stage has none")
}
