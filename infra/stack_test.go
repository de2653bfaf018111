package infra_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/infra/release"
)

// A new logical id, or a change to one of these properties, makes CloudFormation
// replace the resource: the journal is lost, or queued commands, or the URL
// that every sender holds. Think of running stages before you edit the file.
func TestNoChangeReplacesTheTableAQueueOrTheFunctionURL(t *testing.T) {
	replacing := map[string][]string{
		"DynamoDB::Table": {"TableName", "KeySchema", "LocalSecondaryIndexes", "ImportSourceSpecification"},
		"SQS::Queue":      {"QueueName", "FifoQueue"},
		"Lambda::Url":     {"TargetFunctionArn", "Qualifier"},
		// The URL goes with its function, and a secret's value with its generator.
		"Lambda::Function":       {"FunctionName", "PackageType", "TenancyConfig", "DurableConfig"},
		"SecretsManager::Secret": {"Name", "GenerateSecretString", "SecretString"},
		"EC2::EIP":               {"Domain"},
	}
	got := map[string]map[string]any{}
	for kind, properties := range replacing {
		for id, r := range stage(t, "test").all(kind) {
			got[id] = maps.Clone(r.Properties)
			maps.DeleteFunc(got[id], func(name string, _ any) bool { return !slices.Contains(properties, name) })
		}
	}
	text, err := json.MarshalIndent(got, "", "  ")
	require.NoError(t, err)
	want, err := os.ReadFile("testdata/irreplaceable.json")
	require.NoError(t, err)
	assert.Equal(t, string(want), string(text)+"\n")
}

func TestTheTableOutlivesItsStack(t *testing.T) {
	table := stage(t, "live").of(t, "table", "DynamoDB::Table")
	assert.Equal(t, "RetainExceptOnCreate", table.DeletionPolicy)
	assert.Equal(t, "Retain", table.UpdateReplacePolicy)
	assert.Equal(t, "PAY_PER_REQUEST", table.get("BillingMode"))
	assert.Equal(t, true, table.get("PointInTimeRecoverySpecification", "PointInTimeRecoveryEnabled"))
}

func TestTheFunctionURLHasBothPermissions(t *testing.T) {
	public := map[any]resource{}
	for _, p := range stage(t, "live").all("Lambda::Permission") {
		if p.get("Principal") == "*" {
			public[p.get("Action")] = p
		}
	}
	require.Len(t, public, 2)
	assert.Equal(t, "NONE", public["lambda:InvokeFunctionUrl"].get("FunctionUrlAuthType"))
	assert.Equal(t, true, public["lambda:InvokeFunction"].get("InvokedViaFunctionUrl"))
}

func TestEachPartReadsItsOwnSecretsAndIsGivenOnlyTheirARNs(t *testing.T) {
	for name, secrets := range map[string][2]string{
		"live":   {"profitstars_webhook_secret", "profitstars_client_key"},
		"stripe": {"stripe_webhook_secret", "stripe_api_key"},
	} {
		tp := stage(t, name)
		for part, own := range map[string][]string{
			"webhook": {secrets[0]}, "sweeper": nil, "reconciler": {secrets[1]}, "submission": {secrets[1]}, "settlement": {secrets[1], "monolith_secret"},
		} {
			var want, got []string
			for _, secret := range own {
				stored := "achrelay/" + name + "/" + secret
				assert.Equal(t, stored, tp.env(t, part)["ACHRELAY_"+strings.ToUpper(secret)])
				want = append(want, "secretsmanager:DescribeSecret "+stored+"-??????", "secretsmanager:GetSecretValue "+stored+"-??????")
			}
			if name == "live" && slices.Contains(own, secrets[1]) {
				want = append(want, "secretsmanager:GetSecretValue achrelay/live/merchants/*")
			}
			for p := range tp.role(t, part) {
				if strings.HasPrefix(string(p), "secretsmanager:") {
					got = append(got, regexp.MustCompile(`arn:.*:secret:`).ReplaceAllString(string(p), ""))
				}
			}
			assert.ElementsMatch(t, want, got, part)
		}
		assert.NotContains(t, tp.text, "{{resolve:", "a secret's value would land in a plain variable")
	}
	assert.Subset(t, stage(t, "stripe").env(t, "submission"), map[string]string{"ACHRELAY_PROCESSOR": "stripe", "ACHRELAY_STRIPE_URL": "https://api.stripe.com"})
}

func TestThePublicLambdaCannotReachTheCommandsQueue(t *testing.T) {
	tp := stage(t, "live")
	for p, condition := range tp.role(t, "webhook") {
		assert.NotContains(t, p, "commands")
		if strings.HasPrefix(string(p), "dynamodb:") {
			assert.NotNil(t, condition, p)
		}
	}
	for _, policy := range tp.all("SQS::QueuePolicy") {
		for _, s := range list(policy.get("PolicyDocument", "Statement")) {
			assert.Equal(t, "Deny", dig(s, "Effect"))
		}
	}
}

func TestTheMonolithsPolicyOnlySendsCommands(t *testing.T) {
	tp := stage(t, "live")
	assert.Equal(t, map[permission]any{"sqs:SendMessage achrelay-live-commands.fifo": nil}, tp.permissions(t, tp.of(t, "monolith", "IAM::ManagedPolicy")))
	assert.Subset(t, slices.Collect(maps.Keys(tp.Outputs)), []string{"WebhookUrl", "CommandsQueueUrl", "MonolithPolicyArn"})
}

func TestTheMonolithsCapHoldsDuringADeploy(t *testing.T) {
	for _, name := range []string{"test", "live"} {
		tp := stage(t, name)
		service := tp.of(t, "settlement", "ECS::Service")
		each, err := strconv.Atoi(tp.env(t, "settlement")["ACHRELAY_MONOLITH_MAX_CONCURRENCY"])
		require.NoError(t, err)
		most := service.get("DesiredCount").(float64) * service.get("DeploymentConfiguration", "MaximumPercent").(float64) / 100
		assert.LessOrEqual(t, each*int(most), settingsOf(t, name).Monolith.MaxConcurrency)
		assert.Equal(t, "DISABLED", service.get("AvailabilityZoneRebalancing"))
		assert.Len(t, tp.all("ApplicationAutoScaling::ScalableTarget"), 1)
		tp.of(t, "submission", "ApplicationAutoScaling::ScalableTarget")
	}
}

func TestWorkersRollBackAndHaveTimeToStop(t *testing.T) {
	for _, worker := range workers {
		tp := stage(t, "live")
		assert.Equal(t, map[string]any{"Enable": true, "Rollback": true}, tp.of(t, worker, "ECS::Service").get("DeploymentConfiguration", "DeploymentCircuitBreaker"))
		assert.EqualValues(t, 120, tp.of(t, worker, "ECS::TaskDefinition").get("ContainerDefinitions", 0, "StopTimeout"))
	}
}

func TestOneReconcilerRunsAtATimeAndIsNeverRetried(t *testing.T) {
	tp := stage(t, "live")
	assert.Subset(t, tp.of(t, "reconciler", "Lambda::Function").Properties, map[string]any{"Timeout": 900.0, "ReservedConcurrentExecutions": 1.0})
	assert.Subset(t, tp.of(t, "reconciler", "Lambda::EventInvokeConfig").Properties, map[string]any{"MaximumRetryAttempts": 0.0, "MaximumEventAgeInSeconds": 60.0})
	for _, part := range []string{"sweeper", "reconciler"} {
		assert.Equal(t, "rate(1 minute)", tp.of(t, part, "Events::Rule").get("ScheduleExpression"))
	}
	for id, alarm := range tp.all("CloudWatch::Alarm") {
		assert.False(t, alarm.get("MetricName") == "Throttles" && alarm.get("Dimensions", 0, "Value") == "achrelay-live-reconciler", id)
	}
}

func TestCallsToTheProcessorLeaveFromPrivateSubnets(t *testing.T) {
	for name, subnet := range map[string]string{"stripe": "PrivateSubnet", "live": "subnet-0123456789abcdef"} {
		tp := stage(t, name)
		assert.Nil(t, tp.of(t, "webhook", "Lambda::Function").get("VpcConfig"))
		subnets := list(tp.of(t, "reconciler", "Lambda::Function").get("VpcConfig", "SubnetIds"))
		for _, worker := range workers {
			network := tp.of(t, worker, "ECS::Service").get("NetworkConfiguration", "AwsvpcConfiguration")
			assert.Equal(t, "DISABLED", dig(network, "AssignPublicIp"))
			subnets = append(subnets, list(dig(network, "Subnets"))...)
			joined := slices.Contains(list(dig(network, "SecurityGroups")), "sg-0123456789abcdef0")
			assert.Equal(t, name == "live" && worker == "settlement", joined, "only settlement may reach the monolith")
		}
		require.Len(t, subnets, 6)
		for _, s := range subnets {
			assert.Contains(t, tp.render(s), subnet)
		}
	}
	assert.Len(t, stage(t, "stripe").all("EC2::EIP"), 2)
	assert.Contains(t, stage(t, "stripe").Outputs, "OutboundAddresses")
	assert.Empty(t, stage(t, "live").all("EC2::VPC"))
}

func TestStagesShareNoName(t *testing.T) {
	for _, name := range []string{"test", "live"} {
		for id, r := range stage(t, name).Resources {
			for property, value := range r.Properties {
				// These are named within something that is the stage's own.
				inner := slices.Contains([]string{"AWS::ECS::Service", "AWS::IAM::Policy", "AWS::ServiceDiscovery::Service", "AWS::EC2::VPCEndpoint"}, r.Type)
				if text, ok := value.(string); ok && !inner && property != "MetricName" && (strings.HasSuffix(property, "Name") || property == "Family") {
					assert.Contains(t, text, name, "%s.%s", id, property)
				}
			}
		}
	}
	assert.NotContains(t, strings.ToLower(stage(t, "live").text), "simulator")
}

func TestLiveTakesOnlyAProvedBuildOrAReason(t *testing.T) {
	const gate = "ReasonToDeployUnproved" + stubBuild
	require.Contains(t, stage(t, "live").Parameters, gate)
	assert.NotContains(t, stage(t, "live").Parameters[gate], "Default")
	assert.Equal(t, gate, dig(stage(t, "live").Outputs, "UnprovedBecause", "Value", "Ref"))
	assert.NotContains(t, stage(t, "test").Parameters, gate)

	proofs := t.TempDir()
	passed := []release.Result{{Check: "debit", Passed: true}}
	for _, other := range []release.Proof{
		{Stage: "test", Build: "another", Results: passed},
		{Stage: "stripe", Build: stubBuild, Results: passed},
		{Stage: "test", Build: stubBuild, Results: append(passed[:1:1], release.Result{Check: "void"})},
	} {
		_, err := other.Save(proofs)
		require.NoError(t, err)
	}
	assert.Contains(t, synth(t, "live", stubBuild, proofs).Parameters, gate)
	_, err := release.Proof{Stage: "test", Build: stubBuild, Results: passed}.Save(proofs)
	require.NoError(t, err)
	assert.NotContains(t, synth(t, "live", stubBuild, proofs).text, "Unproved")
}

func TestEachAlarmNotifiesAndHasItsRunbookEntry(t *testing.T) {
	runbook, err := os.ReadFile("../docs/alarms.md")
	require.NoError(t, err)
	var entries, linked []string
	for _, heading := range regexp.MustCompile(`(?m)^### (.+)$`).FindAllSubmatch(runbook, -1) {
		entries = append(entries, string(heading[1]))
	}
	tp := stage(t, "live")
	for id, alarm := range tp.all("CloudWatch::Alarm") {
		if strings.Contains(id, "Backlog") { // it scales, and tells no one
			continue
		}
		assert.Equal(t, "AWS::SNS::Topic", tp.Resources[tp.render(alarm.get("AlarmActions", 0))].Type, id)
		_, entry, _ := strings.Cut(fmt.Sprint(alarm.get("AlarmDescription")), "/docs/alarms.md#")
		linked = append(linked, entry)
	}
	assert.ElementsMatch(t, entries, linked)
}

func TestDeployedBinariesLinkNothingLocal(t *testing.T) {
	heavy := []string{"kumo", "sqlite", "aws-cdk-go", "jsii", "/internal/sandbox", "/examples/"}
	banned := map[string][]string{"simulator": heavy, "achrelay": {"aws-cdk-go", "jsii"}}
	for _, part := range parts {
		banned[part] = append(heavy[:len(heavy):len(heavy)], "/internal/simulator")
	}
	for command, words := range banned {
		out, err := exec.Command("go", "list", "-deps", "../cmd/"+command).Output()
		require.NoError(t, err)
		require.Contains(t, string(out), "/internal/host\n")
		for dependency := range strings.Lines(string(out)) {
			for _, word := range words {
				assert.NotContains(t, dependency, word, command)
			}
		}
	}
}
