package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/achrelay/achrelay/infra/release"
)

const peers = "bench/peers"

// build compiles the binaries as the deploy does, and bundles the peers.
func (b *bench) build(ctx context.Context) error {
	if _, err := output(ctx, ".", "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-ldflags", "-s -w", "-tags", release.BuildTags,
		"-o", b.binaries, "./cmd/webhook", "./cmd/settlement", "./cmd/submission"); err != nil {
		return err
	}
	if _, err := output(ctx, peers, "npm", "ci", "--prefer-offline", "--engine-strict"); err != nil {
		return err
	}
	_, err := output(ctx, peers, "npm", "run", "build")
	return err
}

func output(ctx context.Context, dir string, command ...string) (string, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, out)
	}
	return string(out), nil
}

// settings are environment variables.
type settings = map[string]string

// program is a command, and its settings beyond the stage's.
type program struct {
	command []string
	env     settings
}

func (b *bench) binary(name string, env settings) program {
	return program{[]string{filepath.Join(b.binaries, name)}, env}
}

func script(name string, env settings) program {
	node, _ := exec.LookPath("node") // build has run it; the program gets no PATH
	return program{[]string{node, filepath.Join(peers, "dist", name+".cjs")}, env}
}

// start runs a program until the stage closes. Its log goes nowhere, and its
// early exit ends the stage.
func (s *stage) start(p program) (procfs.Proc, error) {
	cmd := exec.CommandContext(s.ctx, p.command[0], p.command[1:]...)
	env := maps.Clone(s.env)
	maps.Copy(env, p.env)
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return procfs.Proc{}, err
	}
	s.running.Go(func() { s.end(fmt.Errorf("%s exited: %w", cmd, cmd.Wait())) })
	return procfs.NewProc(cmd.Process.Pid)
}

// usage is CPU time so far, and peak resident memory in MiB.
type usage struct {
	cpu    time.Duration
	memory float64
}

// per shares the CPU time since an earlier reading among n pieces of work.
func (u usage) per(n int, earlier usage) usage {
	return usage{(u.cpu - earlier.cpu) / time.Duration(n), u.memory}
}

func usageOf(processes ...procfs.Proc) (u usage, err error) {
	for _, p := range processes {
		stat, err := p.Stat()
		if err != nil {
			return u, err
		}
		status, err := p.NewStatus()
		if err != nil {
			return u, err
		}
		u.cpu += time.Duration(stat.CPUTime() * float64(time.Second))
		u.memory += float64(status.VmHWM) / (1 << 20)
	}
	return u, nil
}

// setCoreAside moves this process off one core, and returns that core.
func setCoreAside(ctx context.Context) (core string, restore func(), err error) {
	self, err := procfs.Self()
	if err != nil {
		return "", nil, err
	}
	status, err := self.NewStatus()
	if err != nil {
		return "", nil, err
	}
	var cores []string
	for _, c := range status.CpusAllowedList {
		cores = append(cores, strconv.FormatUint(c, 10))
	}
	confine := func(cores []string) error {
		_, err := output(ctx, ".", "taskset", "--all-tasks", "--cpu-list", "--pid", strings.Join(cores, ","), strconv.Itoa(self.PID))
		return err
	}
	return cores[0], func() { _ = confine(cores) }, confine(cores[1:])
}
