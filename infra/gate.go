package infra

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/achrelay/achrelay/infra/release"
)

// addGate keeps an unproved build off a live stage, by giving the template a
// parameter with no default. Synth still passes, and a deploy is refused before
// it changes anything, unless it gives a reason. The parameter is named for the
// build, because a deploy reuses earlier values: one reason excuses one build.
func (r *Relay) addGate(proofs string) error {
	r.output("Build", "The build that is deployed", &r.build.ID)
	if !r.stage.Live() {
		return nil
	}
	if proved, err := release.Proved(proofs, r.stage.ProvedOn, r.build.ID); proved || err != nil {
		return err
	}
	name := "ReasonToDeployUnproved" + r.build.ID
	reason := awscdk.NewCfnParameter(r.Construct, new("Override"), &awscdk.CfnParameterProps{
		Description: new("Why this build goes live without passing on " + r.stage.ProvedOn),
		MinLength:   new(10.0),
	})
	reason.OverrideLogicalId(&name)
	r.output("UnprovedBecause", "Why the build was deployed with no proof", reason.ValueAsString())
	awscdk.Annotations_Of(r.Construct).AddInfo(new(fmt.Sprintf(
		"Build %s is not proved. Deploy it to %s and run `achrelay doctor --stage %[2]s --prove`, or deploy with --parameters %s='why'.",
		r.build.ID, r.stage.ProvedOn, name)))
	return nil
}
