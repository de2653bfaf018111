# `make demo` and `make test` need only Go. `.ci/run` installs the rest and skips nothing.

PACKAGES ?= ./...

.PHONY: demo test lint

# Run payments through the whole system on this machine, and audit the books.
demo:
	go run ./cmd/achrelay demo

# Run the tests, then list those that were skipped and why.
test:
	@. .ci/local-aws.sh && go run ./internal/testenv/report $(PACKAGES)

lint:
	go vet $(PACKAGES)
	golangci-lint run --allow-parallel-runners $(PACKAGES)
