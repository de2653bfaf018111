package sample

import (
	"testing"

	"github.com/achrelay/achrelay/internal/testenv"
)

func TestPasses(t *testing.T) { t.Log("chatter") }

func TestFails(t *testing.T) { t.Error("the sum is wrong") }

func TestNeedsVariable(t *testing.T) { testenv.Need(t, "ACHRELAY_TEST_ABSENT") }

func TestNeedsProgram(t *testing.T) { testenv.Program(t, "achrelay-absent") }
