// The clients of both peers, tuned: kept-alive sockets with no cap, and cached middleware.
import { Agent, type OutgoingHttpHeaders, type IncomingHttpHeaders, request } from "node:http";
import { DynamoDBPersistenceLayer } from "@aws-lambda-powertools/idempotency/dynamodb";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { SQSClient } from "@aws-sdk/client-sqs";

export interface PaymentEvent {
  event_id: string;
  payment_id: string;
}

export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}

const agent = new Agent({ keepAlive: true, maxFreeSockets: 1024 });
const tuned = { requestHandler: { httpAgent: agent }, cacheMiddleware: true };

export const queueUrl: string = setting("ACHRELAY_EVENTS_QUEUE_URL");
export const sqs = new SQSClient({ ...tuned, useQueueUrlAsEndpoint: false });
export const persistenceStore = new DynamoDBPersistenceLayer({
  tableName: setting("ACHRELAY_TABLE"),
  keyAttr: "pk",
  sortKeyAttr: "sk",
  awsSdkV3Client: new DynamoDBClient(tuned),
});

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

// call uses node:http, which costs less CPU than fetch.
export function call(method: string, url: string, headers: OutgoingHttpHeaders = {}, body = ""): Promise<Reply> {
  return new Promise((resolve, reject) => {
    request(url, { method, headers, agent }, (response) => {
      let text = "";
      response.setEncoding("utf8").on("data", (chunk: string) => (text += chunk)).on("error", reject);
      response.on("end", () => resolve({ status: response.statusCode ?? 0, headers: response.headers, body: text }));
    })
      .on("error", reject)
      .end(body);
  });
}
