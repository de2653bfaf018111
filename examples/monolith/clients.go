package monolith

import (
	"context"
	"errors"
	"fmt"
)

// Firm is a law firm, with the processor's names for its two bank accounts.
type Firm struct {
	Name string
	// OperatingMerchant takes fees that the firm has earned.
	OperatingMerchant string
	// TrustMerchant takes money that still belongs to a client (IOLTA).
	TrustMerchant string
}

// Client is a firm's client.
type Client struct {
	FirmID string
	Name   string
	// Reference, if set, is what the account of a provider's payment names.
	Reference string
}

// AddFirm returns the new firm's id.
func (a *App) AddFirm(ctx context.Context, f Firm) (string, error) {
	return a.create(ctx, func(t *tx) (string, error) { return t.addFirm(f) })
}

// AddClient returns the new client's id.
func (a *App) AddClient(ctx context.Context, c Client) (string, error) {
	return a.create(ctx, func(t *tx) (string, error) { return t.addClient(c) })
}

// Seed adds a firm with a few clients and invoices, unless it has before.
func (a *App) Seed(ctx context.Context) error {
	return a.write(ctx, func(t *tx) error {
		if _, err := t.clientByReference("client-1"); !errors.Is(err, ErrNotFound) {
			return err
		}
		firmID, err := t.addFirm(Firm{Name: "Firm A", OperatingMerchant: "700/701", TrustMerchant: "700/702"})
		if err != nil {
			return err
		}
		for i, amounts := range [][]int64{{1250_00, 480_00, 3200_00}, {975_50, 150_00}, {6400_00}} {
			clientID, err := t.addClient(Client{FirmID: firmID, Name: fmt.Sprint("Client ", i+1), Reference: fmt.Sprint("client-", i+1)})
			if err != nil {
				return err
			}
			for _, cents := range amounts {
				if _, err := t.addInvoice(clientID, cents); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// create is write, for work that makes a record and returns its id.
func (a *App) create(ctx context.Context, work func(*tx) (string, error)) (id string, err error) {
	err = a.write(ctx, func(t *tx) error {
		id, err = work(t)
		return err
	})
	if err != nil {
		return "", err
	}
	return id, nil
}

func (t *tx) addFirm(f Firm) (string, error) {
	if f.OperatingMerchant == "" || f.TrustMerchant == "" || f.OperatingMerchant == f.TrustMerchant {
		return "", refuse("a firm needs two different merchants, so that trust money is kept apart")
	}
	id := newID()
	return id, t.exec(`INSERT INTO firms (id, name, operating_merchant, trust_merchant) VALUES ($1, $2, $3, $4)`,
		id, f.Name, f.OperatingMerchant, f.TrustMerchant)
}

func (t *tx) addClient(c Client) (string, error) {
	id := newID()
	return id, t.exec(`INSERT INTO clients (id, firm_id, name, reference) VALUES ($1, $2, $3, NULLIF($4, ''))`,
		id, c.FirmID, c.Name, c.Reference)
}

func (t *tx) clientByReference(reference string) (string, error) {
	return one(t, column[string], `SELECT id FROM clients WHERE reference = $1`, reference)
}

// lockClient comes before any change to a client's invoices, payments or
// balances, so that the rules may read and then write. The idle UPDATE is
// SELECT FOR NO KEY UPDATE in a spelling that SQLite also takes.
func (t *tx) lockClient(id string) error {
	_, err := one(t, column[string], `UPDATE clients SET name = name WHERE id = $1 RETURNING id`, id)
	return err
}

func (t *tx) firmOf(clientID string) (Firm, error) {
	return one(t, func(f *Firm) []any { return []any{&f.Name, &f.OperatingMerchant, &f.TrustMerchant} }, `
		SELECT f.name, f.operating_merchant, f.trust_merchant
		FROM clients c JOIN firms f ON f.id = c.firm_id WHERE c.id = $1`, clientID)
}
