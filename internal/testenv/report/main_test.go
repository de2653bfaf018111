package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sample(t *testing.T, noSkip, tests string) (string, error) {
	t.Helper()
	t.Setenv("ACHRELAY_TEST_NO_SKIP", noSkip)
	var out strings.Builder
	err := run(&out, []string{"-run", tests, "./testdata/sample"})
	return out.String(), err
}

func TestSkipsAreListedWithTheirReasons(t *testing.T) {
	out, err := sample(t, "", "Passes|Needs")
	require.NoError(t, err)
	assert.Regexp(t, `^ok .*/sample`, out)
	assert.Regexp(t, `Skipped: ACHRELAY_TEST_ABSENT is not set\n.* TestNeedsVariable`, out)
	assert.Regexp(t, `Skipped: achrelay-absent is not on PATH\n.* TestNeedsProgram`, out)
}

func TestFailuresAndForbiddenSkipsFailTheRun(t *testing.T) {
	out, err := sample(t, "1", ".")
	require.Error(t, err)
	assert.Contains(t, out, "the sum is wrong")
	assert.Contains(t, out, "--- FAIL: TestNeedsVariable")
	assert.Contains(t, out, "--- FAIL: TestNeedsProgram")
	assert.NotContains(t, out, "chatter")
}
