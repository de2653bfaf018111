version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  exclusions:
    presets:
      - comments # A name that explains itself needs no comment.
      - std-error-handling # Close, Flush and printing.

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # The architecture's import rules. Tests may import anything.
    depguard:
      rules:
        contract:
          list-mode: lax
          files:
            - "${config-path}/monolithapi/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/monolithapi
          deny:
            - {pkg: github.com/achrelay/achrelay, desc: the contract stands alone}
        simulator:
          list-mode: lax
          files:
            - "${config-path}/internal/simulator/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/internal/simulator
          deny:
            - {pkg: github.com/achrelay/achrelay, desc: the simulator shares no mistake with the relay}
        audit:
          list-mode: lax
          files:
            - "${config-path}/internal/audit/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/internal/audit
          deny:
            - {pkg: github.com/achrelay/achrelay, desc: the audit shares no mistake with what it checks}
        example-monolith:
          list-mode: lax
          files:
            - "${config-path}/examples/monolith/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/monolithapi
            - github.com/achrelay/achrelay/examples/monolith
          deny:
            - {pkg: github.com/achrelay/achrelay, desc: a monolith needs only the contract}
        relay:
          list-mode: lax
          files:
            - "${config-path}/lambdas/**"
            - "${config-path}/workers/**"
            - "${config-path}/internal/store/**"
            - "${config-path}/internal/inbox/**"
            - "${config-path}/internal/fifo/**"
            - "${config-path}/internal/processor/**"
            - "!$test"
          deny:
            - {pkg: github.com/achrelay/achrelay/examples, desc: the relay knows no invoice or ledger}
            - {pkg: github.com/achrelay/achrelay/internal/sandbox, desc: deployed code never knows that it runs locally}
            - {pkg: github.com/achrelay/achrelay/internal/simulator, desc: deployed code never knows that it runs locally}
            - {pkg: github.com/achrelay/achrelay/infra, desc: deployed code does not link the CDK}
        shared:
          list-mode: lax
          files:
            - "${config-path}/internal/store/**"
            - "${config-path}/internal/inbox/**"
            - "${config-path}/internal/fifo/**"
            - "${config-path}/internal/processor/**"
            - "!$test"
          deny: &no-lambda-or-worker
            - {pkg: github.com/achrelay/achrelay/lambdas, desc: Lambdas and workers meet only through the table and the queues}
            - {pkg: github.com/achrelay/achrelay/workers, desc: Lambdas and workers meet only through the table and the queues}
        webhook:
          list-mode: lax
          files:
            - "${config-path}/lambdas/webhook/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/lambdas/webhook
          deny: *no-lambda-or-worker
        sweeper:
          list-mode: lax
          files:
            - "${config-path}/lambdas/sweeper/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/lambdas/sweeper
          deny: *no-lambda-or-worker
        reconciler:
          list-mode: lax
          files:
            - "${config-path}/lambdas/reconciler/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/lambdas/reconciler
          deny: *no-lambda-or-worker
        submission:
          list-mode: lax
          files:
            - "${config-path}/workers/submission/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/workers/submission
          deny: *no-lambda-or-worker
        settlement:
          list-mode: lax
          files:
            - "${config-path}/workers/settlement/**"
            - "!$test"
          allow:
            - github.com/achrelay/achrelay/workers/settlement
          deny: *no-lambda-or-worker
        table:
          list-mode: lax
          files:
            - "$all"
            - "!${config-path}/internal/store/**"
            - "!${config-path}/internal/sandbox/**"
            - "!${config-path}/internal/doctor/**"
            - "!$test"
          deny:
            - {pkg: github.com/aws/aws-sdk-go-v2/service/dynamodb, desc: internal/store owns the table}
            - {pkg: github.com/aws/aws-sdk-go-v2/feature/dynamodb, desc: internal/store owns the table}

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
