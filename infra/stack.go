package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
)

// NewStack makes a stack that holds one stage and nothing else.
func NewStack(scope constructs.Construct, props Props) (awscdk.Stack, error) {
	stage := props.Stage
	env := &awscdk.Environment{}
	if stage.Region != "" {
		env.Region = &stage.Region
	}
	stack := awscdk.NewStack(scope, new(stage.Prefix()), &awscdk.StackProps{
		Env:                   env,
		Description:           new("achrelay, stage " + stage.Name),
		Tags:                  &map[string]*string{"achrelay:stage": &stage.Name},
		TerminationProtection: new(stage.Live()),
	})
	// A rule, because an account in Env makes synth ask AWS for its zones.
	if stage.Account != "" {
		awscdk.NewCfnRule(stack, new("Account"), nil).AddAssertion(
			awscdk.Fn_ConditionEquals(awscdk.Aws_ACCOUNT_ID(), stage.Account),
			new("Stage "+stage.Name+" belongs in account "+stage.Account+"."))
	}
	_, err := New(stack, "Relay", props)
	return stack, err
}
