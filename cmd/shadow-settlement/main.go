// Command shadow-settlement is a shadow stage's settlement worker. No setting
// makes it a live one.
package main

import (
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/shadow"
)

func main() { host.Serve(shadow.NewSettlement) }
