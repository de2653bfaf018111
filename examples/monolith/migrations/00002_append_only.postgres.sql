-- +goose Up
-- +goose StatementBegin
CREATE FUNCTION refuse_ledger_edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$;
-- +goose StatementEnd
CREATE TRIGGER ledger_no_update BEFORE UPDATE ON payment_ledger_entries
EXECUTE FUNCTION refuse_ledger_edit();
CREATE TRIGGER ledger_no_delete BEFORE DELETE OR TRUNCATE ON payment_ledger_entries
EXECUTE FUNCTION refuse_ledger_edit();
