package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/jsii-runtime-go"
)

// addNetwork puts whatever calls the processor in private subnets, so that its
// calls leave from a NAT gateway's fixed address.
func (r *Relay) addNetwork() {
	if r.stage.Network.VPCID == "" {
		r.vpc = r.ownVPC()
	} else {
		r.vpc = r.joinedVPC()
	}
	r.outbound = awsec2.NewSecurityGroup(r.Construct, new("Outbound"), &awsec2.SecurityGroupProps{
		Vpc: r.vpc, Description: new("achrelay calls out, and takes no connection"),
	})
}

func (r *Relay) ownVPC() awsec2.IVpc {
	vpc := awsec2.NewVpc(r.Construct, new("Vpc"), &awsec2.VpcProps{
		MaxAzs:      new(2.0),
		NatGateways: new(float64(r.stage.Network.NATGateways)),
		SubnetConfiguration: &[]*awsec2.SubnetConfiguration{
			{Name: new("Public"), SubnetType: awsec2.SubnetType_PUBLIC, MapPublicIpOnLaunch: new(false)},
			{Name: new("Private"), SubnetType: awsec2.SubnetType_PRIVATE_WITH_EGRESS},
		},
		// These are free, and keep the table and image layers off the NAT's bill.
		GatewayEndpoints: &map[string]*awsec2.GatewayVpcEndpointOptions{
			"DynamoDB": {Service: awsec2.GatewayVpcEndpointAwsService_DYNAMODB()},
			"S3":       {Service: awsec2.GatewayVpcEndpointAwsService_S3()},
		},
	})
	excuse(vpc, "VPC7", "Nothing in this VPC takes a connection from outside it, and the relay logs the outcome of its own calls.")
	var addresses []*string
	for _, subnet := range (*vpc.PublicSubnets())[:r.stage.Network.NATGateways] {
		addresses = append(addresses, subnet.Node().FindChild(new("EIP")).(awsec2.CfnEIP).Ref())
	}
	r.output("OutboundAddresses", "Give these to a processor that allow-lists", awscdk.Fn_Join(new(","), &addresses))
	return vpc
}

// joinedVPC makes no lookup, so that synth needs no credentials.
func (r *Relay) joinedVPC() awsec2.IVpc {
	awscdk.Annotations_Of(r.Construct).AcknowledgeWarning(new("@aws-cdk/aws-ec2:noSubnetRouteTableId"), new("The stage adds no route."))
	return awsec2.Vpc_FromVpcAttributes(r.Construct, new("Vpc"), &awsec2.VpcAttributes{
		VpcId:             &r.stage.Network.VPCID,
		PrivateSubnetIds:  jsii.Strings(r.stage.Network.SubnetIDs...),
		AvailabilityZones: jsii.Strings("unused"), // required, but no template names it
	})
}

// monolithGroup is the security group that the monolith admits, if one is set.
func (r *Relay) monolithGroup() []awsec2.ISecurityGroup {
	id := r.stage.Network.MonolithSecurityGroupID
	if id == "" {
		return nil
	}
	return []awsec2.ISecurityGroup{
		awsec2.SecurityGroup_FromSecurityGroupId(r.Construct, new("MonolithGroup"), &id, &awsec2.SecurityGroupImportOptions{Mutable: new(false)}),
	}
}
