// Command webhook is the bootstrap of the webhook Lambda.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/lambdas/webhook"
)

func main() { lambda.Start(host.Must(webhook.New).Handle) }
