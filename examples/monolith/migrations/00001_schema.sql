-- Runs unchanged on SQLite and PostgreSQL, so ids are text and times are Unix
-- milliseconds.

-- +goose Up
CREATE TABLE firms (
    id                  TEXT PRIMARY KEY,
    name                TEXT NOT NULL,
    operating_merchant  TEXT NOT NULL,
    trust_merchant      TEXT NOT NULL,
    last_invoice_number BIGINT NOT NULL DEFAULT 1000,
    CHECK (operating_merchant <> trust_merchant)
);

CREATE TABLE clients (
    id        TEXT PRIMARY KEY,
    firm_id   TEXT NOT NULL REFERENCES firms,
    name      TEXT NOT NULL,
    reference TEXT UNIQUE
);

CREATE TABLE payments (
    id             TEXT PRIMARY KEY,
    -- A provider's payment has no client and no amount until a fact names them.
    client_id      TEXT REFERENCES clients,
    amount_cents   BIGINT NOT NULL DEFAULT 0,
    action         TEXT NOT NULL DEFAULT 'debit',
    merchant       TEXT NOT NULL DEFAULT '',
    account        TEXT NOT NULL DEFAULT '',
    trust          BOOLEAN NOT NULL DEFAULT FALSE,
    void_asked     BOOLEAN NOT NULL DEFAULT FALSE,
    refund_asked   BOOLEAN NOT NULL DEFAULT FALSE,
    -- These three follow from payment_events.
    state          TEXT NOT NULL DEFAULT 'pending',
    return_code    TEXT NOT NULL DEFAULT '',
    reserved_cents BIGINT NOT NULL DEFAULT 0,
    created_at     BIGINT NOT NULL
);
CREATE INDEX payments_by_age ON payments (created_at, id);
CREATE INDEX payments_reserving ON payments (client_id) WHERE reserved_cents > 0;

CREATE TABLE invoices (
    id           TEXT PRIMARY KEY,
    client_id    TEXT NOT NULL REFERENCES clients,
    number       BIGINT NOT NULL,
    amount_cents BIGINT NOT NULL CHECK (amount_cents > 0),
    locked_by    TEXT REFERENCES payments,
    created_at   BIGINT NOT NULL
);
CREATE INDEX invoices_by_client ON invoices (client_id, number);
CREATE INDEX invoices_by_lock ON invoices (locked_by) WHERE locked_by IS NOT NULL;

-- The invoices that the payer chose at checkout.
CREATE TABLE payment_invoices (
    payment_id TEXT NOT NULL REFERENCES payments,
    invoice_id TEXT NOT NULL REFERENCES invoices,
    PRIMARY KEY (payment_id, invoice_id)
);
CREATE INDEX payment_invoices_by_invoice ON payment_invoices (invoice_id, payment_id);

-- The primary key is what makes a repeated event harmless.
CREATE TABLE payment_events (
    payment_id  TEXT NOT NULL REFERENCES payments,
    event_id    TEXT NOT NULL,
    type        TEXT NOT NULL,
    sequence    BIGINT NOT NULL,
    code        TEXT NOT NULL,
    reason      TEXT NOT NULL,
    recorded_at BIGINT NOT NULL,
    PRIMARY KEY (payment_id, event_id)
);

-- A negative row reopens the invoice. A row with no payment was paid from trust.
CREATE TABLE invoice_allocations (
    invoice_id   TEXT NOT NULL REFERENCES invoices,
    payment_id   TEXT REFERENCES payments,
    amount_cents BIGINT NOT NULL CHECK (amount_cents <> 0),
    created_at   BIGINT NOT NULL
);
CREATE INDEX invoice_allocations_by_invoice ON invoice_allocations (invoice_id, payment_id);

-- Debits are positive and credits negative. A transaction's rows sum to zero.
CREATE TABLE payment_ledger_entries (
    transaction_id TEXT NOT NULL,
    account        TEXT NOT NULL,
    client_id      TEXT NOT NULL REFERENCES clients,
    payment_id     TEXT REFERENCES payments,
    amount_cents   BIGINT NOT NULL CHECK (amount_cents <> 0),
    memo           TEXT NOT NULL,
    created_at     BIGINT NOT NULL,
    PRIMARY KEY (transaction_id, account)
);
CREATE INDEX ledger_by_payment ON payment_ledger_entries (payment_id);
CREATE INDEX ledger_by_client ON payment_ledger_entries (client_id, account, amount_cents);

-- Commands that are committed but not yet on the queue.
CREATE TABLE outbox (
    payment_id TEXT NOT NULL REFERENCES payments,
    position   BIGINT NOT NULL,
    command    TEXT NOT NULL,
    attempts   BIGINT NOT NULL DEFAULT 0,
    due_at     BIGINT NOT NULL,
    PRIMARY KEY (payment_id, position)
);
CREATE INDEX outbox_by_due ON outbox (due_at);
