// Package testenv finds what a test needs beyond Go, and skips the test when it is missing.
//
// With ACHRELAY_TEST_NO_SKIP=1 the test fails instead, so that CI cannot pass by running less.
// The script .ci/with-services provides everything named here.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// The variables that name running services.
const (
	// MotoURL is moto on one thread, which keeps DynamoDB's conditional writes atomic.
	MotoURL = "ACHRELAY_TEST_MOTO_URL"
	// MotoServerURL is an ordinary, threaded moto_server.
	MotoServerURL = "ACHRELAY_TEST_MOTO_SERVER_URL"
	// FauxqsURL is fauxqs, an independent SQS.
	FauxqsURL = "ACHRELAY_TEST_FAUXQS_URL"
	// PostgresURL is a superuser's URL. Each test makes its own database.
	PostgresURL = "ACHRELAY_TEST_POSTGRES_URL"
)

// Need returns the value of an environment variable, or skips the test.
func Need(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		missing(t, variable+" is not set")
	}
	return value
}

// Program returns the path of a program on PATH, or skips the test.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name+" is not on PATH")
	}
	return path
}

func missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("ACHRELAY_TEST_NO_SKIP") == "1" {
		t.Fatalf("%s, and ACHRELAY_TEST_NO_SKIP=1 forbids skipping", why)
	}
	t.Skip(why)
}
