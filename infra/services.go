package infra

import (
	"strconv"
	"time"

	scaling "github.com/aws/aws-cdk-go/awscdk/v2/awsapplicationautoscaling"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecrassets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsservicediscovery"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/achrelay/achrelay/internal/resources"
)

const (
	// stopTimeout is ECS's longest. A stopping worker needs 90 s for a command's
	// three calls, while its 20 s long polls end, and the rest to record it.
	stopTimeout   = 2 * time.Minute
	healthAddress = "127.0.0.1:8081"
	simulatorPort = 8080
)

func (r *Relay) addServices() {
	cluster := awsecs.NewCluster(r.Construct, new("Cluster"), &awsecs.ClusterProps{Vpc: r.vpc, ClusterName: new(r.stage.Prefix())})
	excuse(cluster, "ECS4", "The workers emit their own metrics, and Container Insights bills for dozens more.")
	r.addSubmission(cluster)
	r.addSettlement(cluster)
	if r.stage.Simulated() {
		r.addSimulator(cluster)
	}
}

// addSubmission sets no count, so that a deploy keeps what scaling has chosen.
func (r *Relay) addSubmission(cluster awsecs.ICluster) {
	service := r.service(r.worker(submission), &awsecs.FargateServiceProps{
		Cluster: cluster, SecurityGroups: &[]awsec2.ISecurityGroup{r.outbound},
		MinHealthyPercent: new(100.0), MaxHealthyPercent: new(200.0),
	})
	tasks := service.AutoScaleTaskCount(&scaling.EnableScalingProps{
		MinCapacity: new(float64(r.stage.Workers.SubmissionMin)), MaxCapacity: new(float64(r.stage.Workers.SubmissionMax)),
	})
	tasks.ScaleOnMetric(new("Backlog"), &scaling.BasicStepScalingPolicyProps{
		Metric: r.metric(queued(resources.Commands, waiting), time.Minute),
		// A task with 16 calls open, of a second each, clears 1,000 in a minute.
		ScalingSteps: &[]*scaling.ScalingInterval{
			{Upper: new(10.0), Change: new(-1.0)},
			{Lower: new(1000.0), Change: new(1.0)},
			{Lower: new(10000.0), Change: new(3.0)},
		},
		AdjustmentType:    scaling.AdjustmentType_CHANGE_IN_CAPACITY,
		EvaluationPeriods: new(2.0),
		Cooldown:          duration(3 * time.Minute),
	})
}

// addSettlement never runs more tasks than share the monolith's cap. So it does
// not scale, and a deploy stops a task before it starts the next.
func (r *Relay) addSettlement(cluster awsecs.ICluster) {
	tasks, kept := r.stage.Workers.Settlement, 50.0
	if tasks == 1 {
		kept = 0
	}
	r.service(r.worker(settlement), &awsecs.FargateServiceProps{
		Cluster: cluster, SecurityGroups: new(append(r.monolithGroup(), r.outbound)),
		DesiredCount: new(float64(tasks)), MinHealthyPercent: &kept, MaxHealthyPercent: new(100.0),
		AvailabilityZoneRebalancing: awsecs.AvailabilityZoneRebalancing_DISABLED, // it starts a task first
	})
}

// addSimulator runs exactly one, since its books are in memory.
func (r *Relay) addSimulator(cluster awsecs.ICluster) {
	inbound := awsec2.NewSecurityGroup(r.Construct, new("SimulatorGroup"), &awsec2.SecurityGroupProps{
		Vpc: r.vpc, Description: new("The simulator takes calls from its own stage alone"),
	})
	inbound.AddIngressRule(r.outbound, awsec2.Port_Tcp(new(float64(simulatorPort))), new("The relay"), nil)
	namespace := awsservicediscovery.NewPrivateDnsNamespace(r.Construct, new("Names"), &awsservicediscovery.PrivateDnsNamespaceProps{
		Vpc: r.vpc, Name: new(r.domain()),
	})
	r.service(simulator, &awsecs.FargateServiceProps{
		Cluster: cluster, SecurityGroups: &[]awsec2.ISecurityGroup{inbound},
		DesiredCount: new(1.0), MinHealthyPercent: new(0.0), MaxHealthyPercent: new(100.0),
		AvailabilityZoneRebalancing: awsecs.AvailabilityZoneRebalancing_DISABLED,
		CloudMapOptions:             &awsecs.CloudMapOptions{CloudMapNamespace: namespace, Name: &simulator.name, DnsTtl: duration(10 * time.Second)},
	}, plain("ACHRELAY_SIMULATOR_ADDRESS", ":"+strconv.Itoa(simulatorPort)), setting{name: "ACHRELAY_WEBHOOK_URL", value: r.WebhookURL})
}

func (r *Relay) domain() string { return r.stage.Prefix() + ".internal" }

func (r *Relay) simulatorURL() string {
	return "http://" + simulator.name + "." + r.domain() + ":" + strconv.Itoa(simulatorPort)
}

// service completes props with what all services share.
func (r *Relay) service(p part, props *awsecs.FargateServiceProps, extra ...setting) awsecs.FargateService {
	scope := constructs.NewConstruct(r.Construct, new(title(p.name)))
	task := awsecs.NewFargateTaskDefinition(scope, new("Task"), &awsecs.FargateTaskDefinitionProps{
		Family: r.name(p.name), TaskRole: r.role(scope, p, "ecs-tasks"), Cpu: new(256.0), MemoryLimitMiB: new(512.0),
		RuntimePlatform: &awsecs.RuntimePlatform{CpuArchitecture: awsecs.CpuArchitecture_ARM64(), OperatingSystemFamily: awsecs.OperatingSystemFamily_LINUX()},
	})
	settings := append(r.settingsOf(p.settings...), plain("ACHRELAY_HEALTH_ADDRESS", healthAddress))
	task.AddContainer(&p.name, &awsecs.ContainerDefinitionOptions{
		Image:                  awsecs.ContainerImage_FromAsset(r.build.asset(p), &awsecs.AssetImageProps{Platform: awsecrassets.Platform_LINUX_ARM64()}),
		Environment:            environment(append(settings, extra...)),
		ReadonlyRootFilesystem: new(true),
		StopTimeout:            duration(stopTimeout),
		HealthCheck: &awsecs.HealthCheck{
			Command: jsii.Strings("CMD", "/"+binary, "health"), Interval: duration(10 * time.Second), StartPeriod: duration(30 * time.Second),
		},
		// A payment must not wait for CloudWatch.
		Logging: awsecs.LogDriver_AwsLogs(&awsecs.AwsLogDriverProps{
			StreamPrefix: &p.name, LogGroup: r.logGroup(scope, p.name), Mode: awsecs.AwsLogDriverMode_NON_BLOCKING,
		}),
	})
	excuse(task, "ECS2", "The variables hold settings and the ARNs of secrets, never a secret.")
	excuse(task.ExecutionRole(), "IAM5", "ecr:GetAuthorizationToken takes no resource.", "Resource::*")

	props.ServiceName, props.TaskDefinition = &p.name, task
	props.CircuitBreaker = &awsecs.DeploymentCircuitBreaker{Enable: new(true), Rollback: new(true)}
	service := awsecs.NewFargateService(scope, new("Service"), props)
	// A task that starts before the NAT gateway cannot pull its image.
	service.Node().AddDependency(r.vpc.InternetConnectivityEstablished())
	r.running = append(r.running, service.Node().DefaultChild())
	return service
}
