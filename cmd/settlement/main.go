// Command settlement is the settlement worker.
package main

import (
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/workers/settlement"
)

func main() { host.Serve(settlement.New) }
