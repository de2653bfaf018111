package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
)

// stageFlags choose the system that a command works on.
type stageFlags struct {
	Stage string `placeholder:"NAME" help:"The deployed stage to work on. Without it, the settings come from the environment."`
}

// open joins the stage with the operator's own AWS credentials.
func (f stageFlags) open(ctx context.Context, term terminal) (*host.Host, error) {
	world, err := host.Process(ctx)
	if err != nil {
		return nil, err
	}
	world.Logs, world.MetricLines = term.err, io.Discard
	if f.Stage != "" {
		// In place of the environment, so that no local setting mixes in.
		if world.Env, err = publishedSettings(ctx, world.AWS, f.Stage); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{resources.TableSetting, resources.Commands.Setting(), resources.Events.Setting()} {
		if world.Env[name] == "" {
			return nil, fmt.Errorf("%s is not set: pass --stage NAME, or source the file that `achrelay dev --env-file` writes (set -a; . ./dev.env)", name)
		}
	}
	return host.New(world)
}

func publishedSettings(ctx context.Context, cfg aws.Config, stage string) (settings map[string]string, err error) {
	if cfg.Region == "" {
		return nil, errors.New("--stage needs a region: set AWS_REGION or AWS_PROFILE")
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	name := release.Parameter(stage)
	out, err := ssm.NewFromConfig(cfg).GetParameter(ctx, &ssm.GetParameterInput{Name: &name})
	if _, missing := errors.AsType[*types.ParameterNotFound](err); missing {
		return nil, fmt.Errorf("this account has no stage %q in %s: check the name, AWS_PROFILE and AWS_REGION", stage, cfg.Region)
	} else if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if err := json.Unmarshal([]byte(aws.ToString(out.Parameter.Value)), &settings); err != nil {
		return nil, fmt.Errorf("%s does not hold a stage's settings: %w", name, err)
	}
	return settings, nil
}
