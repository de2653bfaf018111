package host

import (
	"errors"
	"net/url"
)

// URL is a setting that must be an absolute HTTP or HTTPS address.
type URL string

// UnmarshalText checks the address.
func (u *URL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(string(text))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("must be a URL that starts with http:// or https://")
	}
	*u = URL(text)
	return nil
}
