package redact_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/internal/redact"
)

func TestText(t *testing.T) {
	pad := strings.Repeat("x", 492)
	const id = "0b9e6a52-3c1d-4f7e-9a55-612345678901"
	for in, want := range map[string]string{
		"R01 Insufficient funds":              "R01 Insufficient funds",
		"routing 021000021, account 12345678": "routing …0021, account …5678",
		"C01:12345678901234567":               "C01:…4567",
		"payment " + id + " is unknown":       "payment " + id + " is unknown",
		"$1,250,000.00 on 2027-01-02":         "$1,250,000.00 on 2027-01-02",
		pad + "123456789012":                  pad + "…",
		pad + "xxxxxxxé":                      pad + "xxxxxxx…",
	} {
		assert.Equal(t, want, redact.Text(in))
	}
}
