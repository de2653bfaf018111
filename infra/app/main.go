// Command app is the CDK app: one stack for each stage in the settings file,
// which is stages.yaml unless `cdk -c settings=FILE` names another.
package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"github.com/achrelay/achrelay/infra"
	"github.com/achrelay/achrelay/infra/stages"
)

func main() {
	if err := synth(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func synth() error {
	defer jsii.Close()
	app := awscdk.NewApp(nil)
	path, _ := app.Node().TryGetContext(new("settings")).(string)
	path = cmp.Or(path, "stages.yaml")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	all, err := stages.Parse(text)
	if err != nil {
		return fmt.Errorf("%s is wrong:\n%w", path, err)
	}
	build, err := infra.Compile(filepath.Join("bin", "linux-arm64"), "arm64")
	if err != nil {
		return err
	}
	for _, stage := range all {
		if _, err := infra.NewStack(app, infra.Props{Stage: stage, Build: build, Proofs: filepath.Join(filepath.Dir(path), "proofs")}); err != nil {
			return err
		}
	}
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	app.Synth(nil)
	return nil
}
