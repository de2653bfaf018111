package conformance

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/achrelay/achrelay/monolithapi"
)

func TestRuleMatchesTheVectors(t *testing.T) {
	text, err := os.ReadFile("../../testdata/facts.json")
	require.NoError(t, err)
	var file struct {
		Vectors []struct {
			outcome
			Name        string
			AmountCents int64 `json:"amount_cents"`
			Facts       []api.Event
		}
	}
	require.NoError(t, json.Unmarshal(text, &file))
	require.NotEmpty(t, file.Vectors)
	for _, v := range file.Vectors {
		assert.Equal(t, v.outcome, derive(v.AmountCents, v.Facts), v.Name)
	}
}

func TestStoriesTellEveryFactInEveryOrder(t *testing.T) {
	told := map[api.EventType]bool{}
	for _, story := range stories {
		orders := map[string]bool{}
		for _, order := range permutations(story) {
			require.ElementsMatch(t, story, order)
			orders[string(encode(order))] = true
			told[order[0].Type] = true
		}
		assert.Len(t, orders, map[int]int{2: 2, 3: 6, 4: 24}[len(story)])
	}
	assert.Len(t, told, len(api.FactTypes()))
}
