package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/achrelay/achrelay/infra/stages"
	"github.com/achrelay/achrelay/internal/resources"
)

// A part is one deployed binary, with all that it is told and may do. A test
// holds each list of grants to the calls that the part makes in a drill.
type part struct {
	name      string
	container bool
	settings  []group
	grants    []grant
}

var (
	webhook = part{
		name:     "webhook",
		settings: []group{webhookSettings},
		grants:   []grant{createItems, countCopies, send(resources.Events)},
	}
	sweeper = part{
		name: "sweeper",
		grants: []grant{
			readWrite, query(resources.DueIndex), query(resources.ParkedIndex),
			send(resources.Commands), send(resources.Events), drain(resources.Commands), drain(resources.Events),
		},
	}
	reconciler = part{
		name:     "reconciler",
		settings: []group{processorSettings},
		grants:   []grant{readWrite, readStories, query(resources.DueIndex), query(resources.MerchantIndex), send(resources.Events), merchantSecrets},
	}
	submission = part{
		name: "submission", container: true,
		settings: []group{processorSettings},
		grants:   []grant{readWrite, consume(resources.Commands), send(resources.Events), merchantSecrets},
	}
	settlement = part{
		name: "settlement", container: true,
		settings: []group{processorSettings, monolithSettings},
		grants:   []grant{readWrite, readStories, consume(resources.Events), send(resources.Events), merchantSecrets, findByRef},
	}
	// The simulator plays the other parties, so it shares their secrets.
	simulator = part{
		name: "simulator", container: true,
		settings: []group{processorSettings, monolithSettings, webhookSettings},
	}

	parts = []part{webhook, sweeper, reconciler, submission, settlement, simulator, submission.shadow(), settlement.shadow()}
)

// shadow is the binary that takes a worker's place on a shadow stage.
func (p part) shadow() part {
	p.name = "shadow-" + p.name
	return p
}

// worker picks the binary that suits the stage.
func (r *Relay) worker(p part) part {
	if r.stage.Shadow() {
		return p.shadow()
	}
	return p
}

// A grant is one statement of a role, or nil where the stage has no use for it.
type grant func(*Relay) awsiam.PolicyStatement

var (
	readWrite   = table("GetItem", "BatchGetItem", "PutItem", "UpdateItem")
	readStories = table("Query")
)

func table(actions ...string) grant {
	return func(r *Relay) awsiam.PolicyStatement { return allow(r.table.TableArn(), "dynamodb", actions...) }
}

func query(index resources.Index) grant {
	return func(r *Relay) awsiam.PolicyStatement {
		return allow(new(*r.table.TableArn()+"/index/"+index.Name), "dynamodb", "Query")
	}
}

// findByRef serves Stripe's disputes, which name no payment.
func findByRef(r *Relay) awsiam.PolicyStatement {
	if r.stage.Processor.Name != stages.Stripe {
		return nil
	}
	return query(resources.RefIndex)(r)
}

// merchantSecrets are ProfitStars merchants' own credentials.
func merchantSecrets(r *Relay) awsiam.PolicyStatement {
	if r.stage.Processor.Name == stages.Stripe {
		return nil
	}
	return allow(r.secretARN(resources.MerchantSecrets(r.stage.Name)+"*"), "secretsmanager", "GetSecretValue")
}

func send(q resources.Queue) grant {
	return func(r *Relay) awsiam.PolicyStatement { return allow(r.queues[q].QueueArn(), "sqs", "SendMessage") }
}

func consume(q resources.Queue) grant {
	return func(r *Relay) awsiam.PolicyStatement {
		return allow(r.queues[q].QueueArn(), "sqs", "ReceiveMessage", "DeleteMessage", "ChangeMessageVisibility", "GetQueueAttributes")
	}
}

func drain(q resources.Queue) grant {
	return func(r *Relay) awsiam.PolicyStatement {
		return allow(r.dead[q].QueueArn(), "sqs", "ReceiveMessage", "DeleteMessage")
	}
}

// createItems and countCopies are the public Lambda's writes, as narrow as IAM
// can make them. It sees a row's partition key and the names of its attributes,
// but not its sort key or its values: docs/deploy.md says what that leaves.
func createItems(r *Relay) awsiam.PolicyStatement {
	attributes := []string{"format", "revision", "doc"}
	for _, index := range resources.Indexes() {
		attributes = append(attributes, index.PartitionKey, index.SortKey)
	}
	return onPayments(table("PutItem")(r), attributes...)
}

func countCopies(r *Relay) awsiam.PolicyStatement {
	return onPayments(table("UpdateItem")(r), "copies", "last_copy")
}

func onPayments(s awsiam.PolicyStatement, attributes ...string) awsiam.PolicyStatement {
	s.AddConditions(&map[string]any{
		"ForAllValues:StringLike":   map[string]any{"dynamodb:LeadingKeys": []string{"payment#*"}},
		"ForAllValues:StringEquals": map[string]any{"dynamodb:Attributes": append(attributes, resources.PartitionKey, resources.SortKey)},
	})
	return s
}

func allow(arn *string, service string, actions ...string) awsiam.PolicyStatement {
	s := awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{Resources: &[]*string{arn}})
	for _, action := range actions {
		s.AddActions(new(service + ":" + action))
	}
	return s
}

// readSecret takes a secret's name. Its ARN adds six characters.
func (r *Relay) readSecret(name string) awsiam.PolicyStatement {
	return allow(r.secretARN(name+"-??????"), "secretsmanager", "DescribeSecret", "GetSecretValue")
}

func (r *Relay) secretARN(pattern string) *string {
	return r.stack.FormatArn(&awscdk.ArnComponents{
		Service: new("secretsmanager"), Resource: new("secret"), ResourceName: &pattern, ArnFormat: awscdk.ArnFormat_COLON_RESOURCE_NAME,
	})
}

// role gives a part its grants and the secrets in its settings.
func (r *Relay) role(scope constructs.Construct, p part, service string) awsiam.Role {
	role := awsiam.NewRole(scope, new("Role"), &awsiam.RoleProps{
		AssumedBy:   awsiam.NewServicePrincipal(new(service+".amazonaws.com"), nil),
		Description: r.name(p.name),
	})
	for _, grant := range p.grants {
		if statement := grant(r); statement != nil {
			role.AddToPolicy(statement)
		}
	}
	for _, s := range r.settingsOf(p.settings...) {
		if s.secret != "" {
			role.AddToPolicy(r.readSecret(s.secret))
		}
	}
	excuse(role, "IAM5", "Merchants' own secrets are made after the stack, so only their prefix can be named.",
		map[string]string{"regex": `/^Resource::.*:secret:achrelay\/[a-z0-9]+\/merchants\/\*$/`})
	return role
}
