package infra

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/achrelay/achrelay/infra/release"
)

const (
	module = "github.com/achrelay/achrelay"
	// binary is the name that Lambda requires. The images use it too.
	binary = "bootstrap"
)

//go:embed Dockerfile
var dockerfile []byte

// Build is a set of compiled binaries.
type Build struct {
	// Dir holds a folder for each part, which is that part's asset.
	Dir string
	// ID is a hash of the binaries. The same source and Go version give the
	// same one on any machine.
	ID string
}

// Compile builds every part for Linux into dir. A stage runs on arm64. It needs
// Go and no Docker, and leaves alone a binary that is up to date.
func Compile(dir, arch string) (Build, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Build{}, err
	}
	source, err := goCommand("", nil, "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return Build{}, err
	}
	target := []string{"GOOS=linux", "GOARCH=" + arch, "CGO_ENABLED=0"}
	hash := sha256.New()
	hash.Write(dockerfile)
	for _, p := range parts {
		out := filepath.Join(dir, p.name, binary)
		if _, err := goCommand(source, target, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-tags="+release.BuildTags, "-o", out, "./cmd/"+p.name); err != nil {
			return Build{}, err
		}
		compiled, err := os.ReadFile(out)
		if err != nil {
			return Build{}, err
		}
		hash.Write(compiled)
		if p.container {
			if err := os.WriteFile(filepath.Join(dir, p.name, "Dockerfile"), dockerfile, 0o644); err != nil {
				return Build{}, err
			}
		}
	}
	return Build{Dir: dir, ID: hex.EncodeToString(hash.Sum(nil)[:6])}, nil
}

func (b Build) asset(p part) *string { return new(filepath.Join(b.Dir, p.name)) }

func goCommand(dir string, env []string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}
