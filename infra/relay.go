// Package infra is achrelay as a CDK construct. infra/app deploys one for each
// stage in stages.yaml; a team with its own CDK app calls [Compile] and [New].
package infra

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/achrelay/achrelay/infra/stages"
	"github.com/achrelay/achrelay/internal/resources"
)

// Props describe one stage.
type Props struct {
	Stage stages.Stage
	Build Build
	// Proofs is the folder that `achrelay doctor --prove` writes to.
	Proofs string
}

// Relay is one stage of the whole system.
type Relay struct {
	constructs.Construct

	// WebhookURL ends in a slash. Senders add webhooks/<source>.
	WebhookURL    *string
	CommandsQueue awssqs.IQueue
	// MonolithPolicy allows sending to CommandsQueue, and nothing else.
	MonolithPolicy awsiam.IManagedPolicy
	// MonolithSecret signs events. The monolith needs it to verify them.
	MonolithSecret awssecretsmanager.ISecret
	AlarmTopic     awssns.ITopic

	stage stages.Stage
	build Build
	stack awscdk.Stack

	table        awsdynamodb.Table
	queues, dead map[resources.Queue]awssqs.Queue
	vpc          awsec2.IVpc
	outbound     awsec2.ISecurityGroup
	settings     map[group][]setting
	// running is every function and service.
	running []constructs.IDependable
}

// New adds a stage to a stack. Its id is part of the table's and the queues'
// logical ids, so it must never change.
func New(scope constructs.Construct, id string, props Props) (*Relay, error) {
	stage, err := props.Stage.Checked()
	if err != nil {
		return nil, err
	}
	r := &Relay{Construct: constructs.NewConstruct(scope, &id), stage: stage, build: props.Build, stack: awscdk.Stack_Of(scope)}
	if err := r.addGate(props.Proofs); err != nil {
		return nil, err
	}
	r.addTable()
	r.addQueues()
	r.addNetwork()
	r.addSettings()
	r.addLambdas()
	r.addServices()
	r.addDashboard(r.addAlarms())
	r.publishSettings()
	return r, nil
}

// name is the name in AWS of something in this stage.
func (r *Relay) name(thing string) *string { return new(r.stage.Prefix() + "-" + thing) }

func (r *Relay) output(name, description string, value *string) {
	awscdk.NewCfnOutput(r.Construct, new(name+"Output"), &awscdk.CfnOutputProps{Key: &name, Description: &description, Value: value})
}

// logGroup keeps a part's logs for longer than the 60 days of a late return.
func (r *Relay) logGroup(scope constructs.Construct, name string) awslogs.LogGroup {
	return awslogs.NewLogGroup(scope, new("Logs"), &awslogs.LogGroupProps{
		LogGroupName:  new(r.logGroupName(name)),
		Retention:     awslogs.RetentionDays_THREE_MONTHS,
		RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
	})
}

func (r *Relay) logGroupName(name string) string { return "/achrelay/" + r.stage.Name + "/" + name }

// excuse suppresses a cdk-nag rule, or only the findings of it that are named.
func excuse(c constructs.IConstruct, rule, reason string, findings ...any) {
	suppression := &cdknag.NagPackSuppression{Id: new("AwsSolutions-" + rule), Reason: &reason}
	if findings != nil {
		suppression.AppliesTo = &findings
	}
	cdknag.NagSuppressions_AddResourceSuppressions(c, &[]*cdknag.NagPackSuppression{suppression}, new(true))
}

// title turns a name such as "cursor-age" into a construct's id.
func title(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return c == '-' || c == '_' })
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}
