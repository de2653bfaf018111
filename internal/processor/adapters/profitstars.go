package adapters

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
)

type profitStarsSettings struct {
	URL      host.URL `env:"ACHRELAY_PROFITSTARS_URL,notEmpty"`
	TokenURL host.URL `env:"ACHRELAY_PROFITSTARS_TOKEN_URL"`
	StoreID  string   `env:"ACHRELAY_PROFITSTARS_STORE_ID"`
	ClientID string   `env:"ACHRELAY_PROFITSTARS_CLIENT_ID"`
	RowCap   int      `env:"ACHRELAY_PROFITSTARS_ROW_CAP" envDefault:"1000"`
}

func openProfitStars(ctx context.Context, h *host.Host, transport http.RoundTripper) (processor.Processor, error) {
	var s profitStarsSettings
	if err := h.Read(&s); err != nil {
		return nil, err
	}
	shared, err := s.credentials(ctx, h)
	if err != nil {
		return nil, err
	}
	keys := newKeyring(h, shared)
	return profitstars.New(profitstars.Config{
		URL: string(s.URL), TokenURL: string(s.TokenURL), RowCap: s.RowCap, Transport: transport, Now: h.Now,
		Credentials: keys.credentials, Refused: keys.forget,
	}), nil
}

func (s profitStarsSettings) credentials(ctx context.Context, h *host.Host) (host.Secret[profitstars.Credentials], error) {
	switch {
	case s.ClientID != "" && s.TokenURL == "":
		return nil, errors.New("ACHRELAY_PROFITSTARS_CLIENT_ID needs ACHRELAY_PROFITSTARS_TOKEN_URL")
	case s.ClientID != "":
		return host.ReadSecret(ctx, h, "ACHRELAY_PROFITSTARS_CLIENT_KEY", func(key string) (profitstars.Credentials, error) {
			return profitstars.Credentials{ClientID: s.ClientID, ClientKey: key}, nil
		})
	case s.StoreID != "":
		return host.ReadSecret(ctx, h, "ACHRELAY_PROFITSTARS_STORE_KEY", func(key string) (profitstars.Credentials, error) {
			return profitstars.Credentials{StoreID: s.StoreID, StoreKey: strings.TrimSpace(key)}, nil
		})
	}
	return nil, errors.New("set ACHRELAY_PROFITSTARS_STORE_ID or ACHRELAY_PROFITSTARS_CLIENT_ID, with its key")
}
