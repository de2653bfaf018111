package infra_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/infra"
	"github.com/achrelay/achrelay/infra/stages"
	"github.com/achrelay/achrelay/internal/testenv"
)

const stubBuild = "0123456789ab"

var (
	lambdas = []string{"webhook", "sweeper", "reconciler"}
	workers = []string{"submission", "settlement"}
	parts   = append(lambdas[:3:3], workers...)
)

func TestMain(m *testing.M) {
	defer jsii.Close()
	m.Run()
}

type template struct {
	Parameters map[string]map[string]any
	Rules      map[string]any
	Resources  map[string]resource
	Outputs    map[string]any

	text string
}

type resource struct {
	Type, DeletionPolicy, UpdateReplacePolicy string
	Properties                                map[string]any
	DependsOn                                 []string
}

var synthesized = map[string]*template{}

// stage returns the template of a stage in testdata/stages.yaml. The CDK is not
// safe for concurrent use, so no test that calls it is parallel.
func stage(t *testing.T, name string) *template {
	if synthesized[name] == nil {
		synthesized[name] = synth(t, name, stubBuild, t.TempDir())
	}
	return synthesized[name]
}

// synth uses stubs for binaries, and fails on any finding of cdk-nag.
func synth(t *testing.T, name, build, proofs string) *template {
	testenv.Program(t, "node")
	t.Setenv("JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION", "1")
	dir := t.TempDir()
	for _, part := range append(parts[:5:5], "simulator", "shadow-submission", "shadow-settlement") {
		require.NoError(t, os.Mkdir(filepath.Join(dir, part), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, part, "Dockerfile"), []byte("# "+part+build), 0o644))
	}
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: new(t.TempDir())})
	stack, err := infra.NewStack(app, infra.Props{Stage: settingsOf(t, name), Build: infra.Build{Dir: dir, ID: build}, Proofs: proofs})
	require.NoError(t, err)
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	assembly := app.Synth(nil)
	manifest, err := os.ReadFile(filepath.Join(*assembly.Directory(), "manifest.json"))
	require.NoError(t, err)
	require.NotContains(t, string(manifest), `"missing"`, "synth would need credentials for a lookup")
	require.NotPanics(t, func() {
		findings := assertions.Annotations_FromStack(stack)
		findings.HasNoError(new("*"), assertions.Match_AnyValue())
		findings.HasNoWarning(new("*"), assertions.Match_AnyValue())
	})
	return readTemplate(t, filepath.Join(*assembly.Directory(), *stack.TemplateFile()))
}

func settingsOf(t *testing.T, name string) stages.Stage {
	text, err := os.ReadFile("testdata/stages.yaml")
	require.NoError(t, err)
	all, err := stages.Parse(text)
	require.NoError(t, err)
	for _, s := range all {
		if s.Name == name {
			return s
		}
	}
	require.FailNow(t, "no stage "+name)
	return stages.Stage{}
}

func readTemplate(t *testing.T, path string) *template {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	tp := &template{text: string(data)}
	require.NoError(t, json.Unmarshal(data, tp))
	return tp
}

// all returns the resources of a type, such as "SQS::Queue", by logical id.
func (tp *template) all(kind string) map[string]resource {
	found := map[string]resource{}
	for id, r := range tp.Resources {
		if r.Type == "AWS::"+kind {
			found[id] = r
		}
	}
	return found
}

// of returns the one resource of a type whose logical id holds a word.
func (tp *template) of(t *testing.T, word, kind string) resource {
	t.Helper()
	var found []resource
	for id, r := range tp.all(kind) {
		if strings.Contains(strings.ToLower(id), word) {
			found = append(found, r)
		}
	}
	require.Len(t, found, 1, "%s of %s", kind, word)
	return found[0]
}

// get follows a path of keys and indexes into a resource's properties.
func (r resource) get(path ...any) any { return dig(r.Properties, path...) }

func dig(value any, path ...any) any {
	for _, step := range path {
		switch v := value.(type) {
		case map[string]any:
			value = v[step.(string)]
		case []any:
			value = v[step.(int)]
		}
	}
	return value
}

// list reads a value that may be one, many or none.
func list(value any) []any {
	if many, ok := value.([]any); ok || value == nil {
		return many
	}
	return []any{value}
}

// render flattens a value, and puts a resource's name in place of each
// reference to it.
func (tp *template) render(value any) string {
	name := func(id any) string {
		for _, property := range []string{"QueueName", "TableName", "Name", "LogGroupName"} {
			if name, ok := tp.Resources[id.(string)].Properties[property].(string); ok {
				return name
			}
		}
		return id.(string)
	}
	switch f, _ := value.(map[string]any); {
	case f["Ref"] != nil:
		return name(f["Ref"])
	case f["Fn::GetAtt"] != nil:
		return name(dig(f, "Fn::GetAtt", 0))
	case f["Fn::Join"] != nil:
		var pieces []string
		for _, piece := range list(dig(f, "Fn::Join", 1)) {
			pieces = append(pieces, tp.render(piece))
		}
		return strings.Join(pieces, dig(f, "Fn::Join", 0).(string))
	}
	return fmt.Sprint(value)
}

// env returns a part's variables.
func (tp *template) env(t *testing.T, part string) map[string]string {
	env := map[string]string{}
	if part == "webhook" || part == "sweeper" || part == "reconciler" {
		for name, value := range tp.of(t, part, "Lambda::Function").get("Environment", "Variables").(map[string]any) {
			env[name] = tp.render(value)
		}
		return env
	}
	for _, pair := range list(tp.of(t, part, "ECS::TaskDefinition").get("ContainerDefinitions", 0, "Environment")) {
		env[dig(pair, "Name").(string)] = tp.render(dig(pair, "Value"))
	}
	return env
}

// A permission is an action on a resource, such as "sqs:SendMessage achrelay-test-events.fifo".
type permission string

// permissions maps what a policy allows to its conditions.
func (tp *template) permissions(t *testing.T, policy resource) map[permission]any {
	allowed := map[permission]any{}
	for _, s := range list(policy.get("PolicyDocument", "Statement")) {
		require.Equal(t, "Allow", dig(s, "Effect"))
		for _, action := range list(dig(s, "Action")) {
			for _, on := range list(dig(s, "Resource")) {
				allowed[permission(action.(string)+" "+tp.render(on))] = dig(s, "Condition")
			}
		}
	}
	return allowed
}

// role returns all that the role which a part runs as may do.
func (tp *template) role(t *testing.T, part string) map[permission]any {
	var id string
	for _, r := range tp.Resources {
		if name := tp.render(r.get("FunctionName")) + tp.render(r.get("Family")); strings.Contains(name, "-"+part) {
			for _, property := range []string{"Role", "TaskRoleArn"} {
				if role := r.get(property); role != nil {
					id = tp.render(role)
				}
			}
		}
	}
	require.Contains(t, tp.Resources, id)
	require.Nil(t, tp.Resources[id].get("ManagedPolicyArns"))
	require.Nil(t, tp.Resources[id].get("Policies"))
	allowed := map[permission]any{}
	for _, policy := range tp.all("IAM::Policy") {
		if tp.render(policy.get("Roles", 0)) == id {
			for p, condition := range tp.permissions(t, policy) {
				allowed[p] = condition
			}
		}
	}
	return allowed
}
