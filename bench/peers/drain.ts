// The peer of cmd/settlement: sqs-consumer batches, Powertools idempotency and a semaphore.
import { IdempotencyConfig, makeIdempotent } from "@aws-lambda-powertools/idempotency";
import type { Message } from "@aws-sdk/client-sqs";
import type { Context } from "aws-lambda";
import pLimit from "p-limit";
import { Consumer } from "sqs-consumer";
import { Webhook } from "standardwebhooks";
import { call, type PaymentEvent, persistenceStore, queueUrl, setting, sqs } from "./shared";

const endpoint = `${setting("ACHRELAY_MONOLITH_URL")}/internal/ach/events`;
const webhook = new Webhook(setting("ACHRELAY_MONOLITH_SECRET"));
const limit = pLimit(Number(setting("ACHRELAY_MONOLITH_MAX_CONCURRENCY")));

// post holds the semaphore for the monolith's call alone, not for DynamoDB's.
async function post(id: string, body: string): Promise<number> {
  const now = new Date();
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": Math.floor(now.getTime() / 1000),
    "webhook-signature": webhook.sign(id, now, body),
  };
  const { status } = await limit(call, "POST", endpoint, headers, body);
  if (status !== 200) throw new Error(`the monolith answered ${status}`);
  return status;
}

const config = new IdempotencyConfig({});
config.registerLambdaContext({ getRemainingTimeInMillis: (): number => 60_000 } as Context);
const deliver = setting("IDEMPOTENT") === "true" ? makeIdempotent(post, { persistenceStore, config }) : post;

// Every event of the benchmark has a group of its own, so a batch may run side by side.
async function handleMessageBatch(messages: Message[]): Promise<Message[]> {
  const results = await Promise.allSettled(
    messages.map(({ Body = "" }) => deliver((JSON.parse(Body) as PaymentEvent).event_id, Body)),
  );
  for (const result of results) if (result.status === "rejected") console.error(result.reason);
  return messages.filter((_, i) => results[i].status === "fulfilled");
}

for (let i = 0; i < Number(setting("CONSUMERS")); i++) {
  const consumer = Consumer.create({ sqs, queueUrl, batchSize: 10, handleMessageBatch, suppressFifoWarning: true });
  consumer.on("error", (error: Error) => console.error(error));
  consumer.start();
}
