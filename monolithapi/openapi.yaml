openapi: 3.0.3
info:
  title: achrelay and the monolith
  version: "1"
  description: |
    The monolith publishes a Command to the commands.fifo queue, and receives
    each Event at one endpoint. Processors send webhooks to the relay.
    Readers ignore fields that they do not know.
tags:
  - {name: monolith, description: Served by the monolith.}
  - {name: hook, description: "Served by the monolith in a test environment only, for achrelay check-monolith."}
  - {name: relay, description: Served by the relay's function URL.}
security:
  - standardWebhooks: []

paths:
  /internal/ach/events:
    post:
      tags: [monolith]
      operationId: applyEvent
      summary: Record one fact about a payment, and its effects, in one transaction
      description: |
        Events come in any order and may repeat. webhook-id is the event_id.
        The relay waits 5 seconds and follows no redirect.
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Event"}
      responses:
        "200":
          description: Applied, now or earlier. A 200 without the event's id counts as a failure.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Done"}
        "401":
          description: The signature is missing, wrong or more than five minutes off.
        "409":
          description: Not yet, as for a payment not yet committed. Never because an earlier event is missing.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Declined"}
        "422":
          description: Refused for good. The relay parks the event for a person.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Declined"}
        "500":
          description: Nothing was recorded. The relay tries again, as it does after any reply not listed here.

  /internal/ach/test/payments:
    post:
      tags: [hook]
      operationId: createTestPayment
      summary: Make a pending debit and its invoice, and publish no command
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [payment_id, amount_cents]
              properties:
                payment_id: {$ref: "#/components/schemas/UUID"}
                amount_cents: {$ref: "#/components/schemas/AmountCents"}
                fail_once:
                  type: boolean
                  description: Raise on the next attempt to write this payment's ledger rows. Support is optional.
      responses:
        "201":
          description: Made. The body may be empty, unless fail_once was asked for and is supported.
          content:
            application/json:
              schema:
                type: object
                properties:
                  fail_once: {type: boolean}

  /internal/ach/test/payments/read:
    post:
      tags: [hook]
      operationId: readTestPayment
      summary: Read a payment's state and the sum of its ledger rows
      parameters:
        - $ref: "#/components/parameters/WebhookID"
        - $ref: "#/components/parameters/WebhookTimestamp"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [payment_id]
              properties:
                payment_id: {$ref: "#/components/schemas/PaymentID"}
      responses:
        "200":
          description: The payment.
          content:
            application/json:
              schema:
                type: object
                required: [state, net_cents]
                properties:
                  state:
                    type: string
                    enum: [pending, held, submitted, settled, refunded, returned, voided, rejected]
                  net_cents:
                    type: integer
                    format: int64
                    description: Summed from the ledger, not derived from the facts.
        "404":
          description: There is no such payment.

  /webhooks/{source}:
    parameters:
      - name: source
        in: path
        required: true
        description: A source whose secret is not set is off.
        schema:
          type: string
          enum: [profitstars, stripe, standard]
    post:
      tags: [relay]
      operationId: postWebhook
      summary: Store a processor's webhook
      security: &sources
        - standardWebhooks: []
        - profitstars: []
        - stripe: []
      requestBody: &webhook
        required: true
        description: At most 256 KiB.
        content:
          application/json:
            schema:
              anyOf:
                - $ref: "#/components/schemas/PushedEvent"
                - {type: object, description: "A ProfitStars or Stripe message, as its sender defines it."}
      responses: &acknowledgements
        "200":
          description: |
            Stored, which is not yet credited. A duplicate gets the original
            reply. A well-signed message that is unreadable is parked, and one
            of no interest is counted; both get a 200.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Acknowledgement"}
        "401": {description: "The signature is missing, wrong or more than five minutes off. Nothing is stored."}
        "404": {description: The source is unknown or off.}
        "405": {description: The method is neither POST nor PUT.}
        "413": {description: The body is over 256 KiB.}
        "503": {description: It could not be stored and queued. Send it again.}
    put:
      tags: [relay]
      operationId: putWebhook
      summary: The same as POST
      security: *sources
      requestBody: *webhook
      responses: *acknowledgements

components:
  securitySchemes:
    standardWebhooks:
      type: apiKey
      in: header
      name: webhook-signature
      description: |
        Signatures separated by spaces, of which one must match. Each is "v1,"
        and the base64 of HMAC-SHA256 over webhook-id, webhook-timestamp and
        the raw body, joined by dots. The key is the base64-decoded part of the
        secret after "whsec_".
    profitstars: {type: apiKey, in: header, name: X-JHA-Signature}
    stripe: {type: apiKey, in: header, name: Stripe-Signature}

  parameters:
    WebhookID:
      name: webhook-id
      in: header
      required: true
      schema: {type: string}
    WebhookTimestamp:
      name: webhook-timestamp
      in: header
      required: true
      description: Seconds since 1970.
      schema: {type: integer, format: int64}

  schemas:
    Command:
      type: object
      description: |
        The body of a message on commands.fifo. MessageGroupId is payment_id,
        and MessageDeduplicationId is "<payment_id>:<action>". A null field
        counts as absent.
      required: [action, payment_id, merchant]
      properties:
        action:
          type: string
          enum: [debit, credit, void, refund]
        payment_id: {$ref: "#/components/schemas/UUID"}
        merchant:
          type: string
          minLength: 1
          maxLength: 128
          description: Whose account the money lands in, in the processor's terms. There is no default.
        amount_cents:
          type: integer
          format: int64
          minimum: 1
          maximum: 9999999999
          nullable: true
          description: A void or refund covers the full amount, and may leave this out.
        account:
          type: string
          maxLength: 128
          nullable: true
          description: The processor's vault reference, never a bank number.
        sec_code:
          type: string
          enum: [WEB, PPD, CCD, TEL, null]
          nullable: true
          description: WEB when absent.
        not_after:
          type: string
          format: date-time
          nullable: true
          description: Past this time the payment is not sent, and is rejected with the code "expired".
        processor_ref:
          type: string
          maxLength: 128
          nullable: true
          description: For a void or refund of a payment that the processor cannot find by its UUID.
      oneOf:
        - title: Debit or credit
          required: [amount_cents, account]
          properties:
            action: {type: string, enum: [debit, credit]}
            amount_cents: {$ref: "#/components/schemas/AmountCents"}
            account: {type: string, minLength: 1}
        - title: Void or refund
          properties:
            action: {type: string, enum: [void, refund]}
      example:
        action: debit
        payment_id: 0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3
        merchant: 700/701
        amount_cents: 125000
        account: acct-42
        sec_code: WEB
        not_after: "2027-01-05T00:00:00Z"

    Event:
      description: What the relay delivers to the monolith.
      allOf:
        - $ref: "#/components/schemas/PushedEvent"
        - type: object
          required: [event_id]
          properties:
            event_id:
              type: string
              description: |
                Names the fact, not the delivery: "<payment_id>:<type>", then
                ":<sequence>" from 2 on, or ":<code>" for account_changed.
      example:
        event_id: 0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3:returned
        type: returned
        payment_id: 0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3
        merchant: 700/701
        amount_cents: 125000
        sequence: 1
        occurred_at: "2027-01-06T12:12:40Z"
        processor: profitstars
        processor_ref: T:4KQ7M2XBA1
        code: R01
        reason: Insufficient funds

    PushedEvent:
      type: object
      description: An event as the standard source takes it. The relay derives its event_id.
      required: [type]
      properties:
        type:
          type: string
          enum: [submitted, held, rejected, settled, returned, recovered, voided, void_failed, refunded, refund_failed, account_changed, ping]
        payment_id: {$ref: "#/components/schemas/PaymentID"}
        merchant: {type: string, maxLength: 128}
        amount_cents: {$ref: "#/components/schemas/AmountCents"}
        account:
          type: string
          maxLength: 128
          description: Whom to credit, when payment_id is a provider's own.
        sequence:
          type: integer
          minimum: 1
          maximum: 99
          description: On a return or recovery, 1 plus the recoveries before it; 1 when absent. The highest decides, and on a tie the recovery.
        occurred_at:
          type: string
          format: date-time
          description: The processor's time for the fact, or else when the relay learned it. Never order by it.
        processor: {type: string, maxLength: 128}
        processor_ref: {type: string, maxLength: 128}
        code:
          type: string
          maxLength: 128
          description: A return code, a change code or the cause of a refusal. Accept ones that you do not know.
        reason: {type: string}
      oneOf:
        - title: Ping
          properties:
            type: {type: string, enum: [ping]}
        - title: Settlement
          required: [payment_id, amount_cents]
          properties:
            type: {type: string, enum: [settled]}
        - title: Any other fact
          required: [payment_id]
          properties:
            type:
              type: string
              not: {type: string, enum: [ping, settled]}

    Done:
      type: object
      required: [event_id]
      properties:
        event_id: {type: string, description: The request's event_id.}
        ignored: {type: boolean, description: True when the payment is not the monolith's.}

    Declined:
      type: object
      required: [event_id, error]
      properties:
        event_id: {type: string, description: The request's event_id.}
        error: {type: string, description: "Why, for the operator."}

    Acknowledgement:
      type: object
      required: [status]
      properties:
        status: {type: string, description: '"accepted" for a new or duplicate event.'}
        event_id: {type: string}
      example: {status: accepted, event_id: "0b9e6a52-3c1d-4f7e-9a55-6d2f8c41e7b3:settled"}

    UUID:
      type: string
      description: Read in any letter case, and sent on in lower case.
      pattern: "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"

    PaymentID:
      type: string
      description: A command's UUID, or the id of a payment that a provider pushed.
      pattern: "^[A-Za-z0-9_-]{1,64}$"

    AmountCents:
      type: integer
      format: int64
      minimum: 1
      maximum: 9999999999
