package monolithapi_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMonolithLinksNoneOfTheRelay(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	packages := strings.Fields(string(out))
	require.Equal(t, "github.com/achrelay/achrelay/monolithapi", packages[len(packages)-1])
	for _, name := range packages[:len(packages)-1] {
		assert.NotRegexp(t, `cdk|jsii|constructs|kumo|sqlite|achrelay`, name)
	}
}
