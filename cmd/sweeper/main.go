// Command sweeper is the bootstrap of the sweeper Lambda.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/lambdas/sweeper"
)

func main() { lambda.Start(host.Must(sweeper.New).Run) }
