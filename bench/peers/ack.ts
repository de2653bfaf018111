// The peer of cmd/webhook: verify, then send under Powertools idempotency.
import { IdempotencyConfig, makeIdempotent } from "@aws-lambda-powertools/idempotency";
import { SendMessageCommand } from "@aws-sdk/client-sqs";
import type { Context, LambdaFunctionURLEvent } from "aws-lambda";
import { Webhook } from "standardwebhooks";
import { call, type PaymentEvent, persistenceStore, queueUrl, setting, sqs } from "./shared";

const webhook = new Webhook(setting("ACHRELAY_STANDARD_WEBHOOK_SECRET"));
const config = new IdempotencyConfig({});

const accept = makeIdempotent(
  async (id: string, event: PaymentEvent): Promise<string> => {
    await sqs.send(
      new SendMessageCommand({
        QueueUrl: queueUrl,
        MessageBody: JSON.stringify(event),
        MessageGroupId: event.payment_id,
        MessageDeduplicationId: id,
      }),
    );
    return JSON.stringify({ status: "accepted", event_id: id });
  },
  { persistenceStore, config },
);

async function handle(request: LambdaFunctionURLEvent): Promise<{ statusCode: number; body?: string }> {
  let event: PaymentEvent;
  try {
    event = webhook.verify(request.body ?? "", request.headers as Record<string, string>) as PaymentEvent;
  } catch {
    return { statusCode: 401 };
  }
  return { statusCode: 200, body: await accept(event.event_id, event) };
}

// serve is the least that a Lambda runtime does, so it starts sooner than AWS's own.
async function serve(): Promise<never> {
  const invocations = `http://${setting("AWS_LAMBDA_RUNTIME_API")}/2018-06-01/runtime/invocation`;
  for (;;) {
    const { headers, body } = await call("GET", `${invocations}/next`);
    const deadline = Number(headers["lambda-runtime-deadline-ms"]);
    config.registerLambdaContext({ getRemainingTimeInMillis: (): number => deadline - Date.now() } as Context);
    const response = await handle(JSON.parse(body) as LambdaFunctionURLEvent);
    await call("POST", `${invocations}/${headers["lambda-runtime-aws-request-id"]}/response`, {}, JSON.stringify(response));
  }
}

void serve();
