# LocalStack, for `make localstack`. `achrelay dev` needs none of this.
name: achrelay
services:
  localstack:
    image: localstack/localstack:4.12
    ports:
      - "127.0.0.1:4566:4566"
    environment:
      SERVICES: sqs,dynamodb
      DISABLE_EVENTS: "1"
      # Queue URLs then name this address, and need no DNS.
      SQS_ENDPOINT_STRATEGY: path
      LOCALSTACK_HOST: 127.0.0.1:4566
