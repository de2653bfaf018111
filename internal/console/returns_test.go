package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/internal/testenv/browser"
)

// count gives merchants from one number up to another a name and some returns.
func (s site) count(t *testing.T, from, to int) {
	t.Helper()
	for i := from; i < to; i++ {
		_, err := s.Store.ChangeMerchant(t.Context(), fmt.Sprintf("%d/%d", 700+i/2*10, 701+i/2*10+i%2), func(m *store.Merchant) bool {
			debits := 300 + i*97%1700
			m.Profile = store.Profile{Name: fmt.Sprint("Firm ", i/2+1, []string{" operating", " trust"}[i%2]), Trust: i%2 == 1}
			m.Returns = store.Returns{At: s.Clock.Now(), Debits: debits, ByCode: map[string]int{"R01": 1 + debits*(i%9)/100, "R03": 1 + debits*(i%7)/400}}
			switch i {
			case 1:
				m.Returns.Debits, m.Returns.ByCode["R10"] = 900, 4
			case 2:
				m.Returns.Debits, m.Returns.ByCode = 12, map[string]int{"R10": 1}
			case 200:
				m.Name, m.Secret = markup+strings.Repeat(" and Partners", 5), "achrelay/local/merchants/a"
				m.Returns.ByCode["R07"], m.Returns.ByCode["R99"] = 9, 1
			case 250:
				m.Returns.ByCode["R02"] = debits / 45
			}
			return true
		})
		require.NoError(t, err)
	}
}

func TestReturnsOfThreeMerchantsAndOfThreeHundred(t *testing.T) {
	t.Parallel()
	tab, s := browser.Start(t), newSite(t)
	tab.Open(s.start + "&still")
	s.look(t, tab, "returns-empty", "/returns")
	assert.Contains(t, tab.Text("main"), "Nothing is counted yet")

	s.count(t, 0, 3)
	s.look(t, tab, "returns-3", "/returns")
	assert.Equal(t, "1 merchant near or over a limit", tab.Text("h1"))
	assert.Contains(t, tab.Text("#unauthorized .near"), "4 of 900 · 0.44%")
	assert.Contains(t, tab.Text("#unauthorized .few"), "1 of 12")
	assert.Contains(t, tab.Text("#codes"), "Insufficient Funds")

	s.count(t, 3, 300)
	s.look(t, tab, "returns-300", "/returns")
	assert.Contains(t, tab.Text("#overall"), "And 292 other merchants")
	assert.Contains(t, tab.Text("#rates tbody tr"), markup)
	tab.Follow("[rel=next]")
	assert.NotContains(t, tab.Text("#rates"), markup)
	tab.Follow("#unauthorized .near a")
	assert.Equal(t, "Returns of 700/702", tab.Text("h1"))
	s.look(t, tab, "merchants-named", "/merchants?from=1690")
}
