// Command submission is the submission worker.
package main

import (
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/workers/submission"
)

func main() { host.Serve(submission.New) }
