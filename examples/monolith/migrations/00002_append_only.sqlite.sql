-- +goose Up
-- +goose StatementBegin
CREATE TRIGGER ledger_no_update BEFORE UPDATE ON payment_ledger_entries
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_no_delete BEFORE DELETE ON payment_ledger_entries
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
-- +goose StatementEnd
