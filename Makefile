# `make demo` and `make test` need only Go. `.ci/run` installs the rest and skips nothing.

PACKAGES ?= ./...

.PHONY: demo test lint bench localstack

# Run payments through the whole system on this machine, and audit the books.
demo:
	go run ./cmd/achrelay demo

# Run the tests, then list those that were skipped and why.
# The timeout allows for a first CDK deploy, which compiles every binary twice.
test:
	@. .ci/local-aws.sh && go run ./internal/testenv/report -timeout 25m $(PACKAGES)

lint:
	go vet $(PACKAGES)
	golangci-lint run --allow-parallel-runners $(PACKAGES)

# Measure the deployed binaries beside their Node peers. Needs Node 22, and a quiet machine.
bench:
	@. .ci/local-aws.sh && go run ./bench

# Run the whole system on LocalStack until interrupted. Needs Docker.
localstack:
	docker compose up --detach --wait
	@. .ci/local-aws.sh && go run ./cmd/achrelay dev --aws-endpoint http://127.0.0.1:4566 --env-file dev.env
