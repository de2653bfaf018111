package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"
)

func (r *Relay) addLambdas() {
	r.addWebhook()
	r.everyMinute(r.function(sweeper, &awslambda.FunctionProps{Timeout: duration(5 * time.Minute)}))
	r.everyMinute(r.function(reconciler, &awslambda.FunctionProps{
		Timeout: duration(15 * time.Minute),
		// One at a time keeps the stage within the vendor's five concurrent reports.
		ReservedConcurrentExecutions: new(1.0),
		Vpc:                          r.vpc,
		SecurityGroups:               &[]awsec2.ISecurityGroup{r.outbound},
	}))
}

// addWebhook leaves the function outside the VPC: it calls only AWS.
func (r *Relay) addWebhook() {
	props := &awslambda.FunctionProps{Timeout: duration(10 * time.Second)}
	if limit := r.stage.Webhooks.MaxConcurrency; limit > 0 {
		props.ReservedConcurrentExecutions = new(float64(limit))
	}
	// Senders sign their bodies, and cannot sign for IAM.
	url := r.function(webhook, props).AddFunctionUrl(&awslambda.FunctionUrlOptions{AuthType: awslambda.FunctionUrlAuthType_NONE})
	r.WebhookURL = url.Url()
	r.output("WebhookUrl", "Senders post to this, followed by webhooks/<source>", r.WebhookURL)
}

// function completes props with what all three functions share.
func (r *Relay) function(p part, props *awslambda.FunctionProps) awslambda.Function {
	scope := constructs.NewConstruct(r.Construct, new(title(p.name)))
	role, logs := r.role(scope, p, "lambda"), r.logGroup(scope, p.name)
	logs.GrantWrite(role)
	if props.Vpc != nil {
		role.AddToPolicy(allow(new("*"), "ec2", "CreateNetworkInterface", "DescribeNetworkInterfaces", "DescribeSubnets",
			"DeleteNetworkInterface", "AssignPrivateIpAddresses", "UnassignPrivateIpAddresses"))
		excuse(role, "IAM5", "Lambda needs these on every resource to join a VPC.", "Resource::*")
	}
	props.FunctionName, props.Role, props.LogGroup = r.name(p.name), role, logs
	props.Runtime, props.Architecture = awslambda.Runtime_PROVIDED_AL2023(), awslambda.Architecture_ARM_64()
	props.Code, props.Handler = awslambda.Code_FromAsset(r.build.asset(p), nil), new(binary)
	props.MemorySize, props.Environment = new(256.0), environment(r.settingsOf(p.settings...))
	function := awslambda.NewFunction(scope, new("Function"), props)
	resource := function.Node().DefaultChild().(awslambda.CfnFunction)
	resource.AddMetadata(new("cfn-lint"), map[string]any{
		"config": map[string]any{"ignore_checks": []string{"W3005"}},
		"reason": "The CDK names the role in DependsOn as well as in Role, which is harmless.",
	})
	r.running = append(r.running, resource)
	return function
}

// everyMinute neither retries nor queues a run: the next one does its work.
func (r *Relay) everyMinute(function awslambda.Function) {
	function.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{RetryAttempts: new(0.0), MaxEventAge: duration(time.Minute)})
	awsevents.NewRule(function, new("Schedule"), &awsevents.RuleProps{
		Schedule: awsevents.Schedule_Rate(duration(time.Minute)),
		Targets: &[]awsevents.IRuleTarget{
			awseventstargets.NewLambdaFunction(function, &awseventstargets.LambdaFunctionProps{RetryAttempts: new(0.0), MaxEventAge: duration(time.Minute)}),
		},
	})
}
