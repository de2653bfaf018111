// Command reconciler is the bootstrap of the reconciler Lambda.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/lambdas/reconciler"
)

func main() { lambda.Start(host.Must(reconciler.New).Run) }
