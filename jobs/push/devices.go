// Package push sends Web Push. Each device has at most one run of pushes: a job that gathers the causes
// of a moment, sends one push for them, and waits longer each time that more have come.
package push

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"encoding/base64"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"code.dny.dev/ssrf"
	webpush "github.com/SherClockHolmes/webpush-go"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/jobs/push/db"
	"github.com/refract/refract/writers/txn"
)

const mostDevices = 20

// Device is a browser's subscription.
type Device struct{ Endpoint, P256dh, Auth string }

// Devices keeps the browsers that get pushes.
type Devices struct {
	DB *pg.DB
	// PrivateHosts are push services of the operator's own, as host:port. Only they may be private, or without TLS.
	PrivateHosts []string
}

// PublicKey is what a browser subscribes with.
func (d Devices) PublicKey(ctx context.Context) (string, error) {
	keys, err := d.keys(ctx)
	return keys.PublicKey, err
}

// keys makes the pair when it is first needed.
func (d Devices) keys(ctx context.Context) (db.PushKey, error) {
	keys, err := db.New(d.DB).Keys(ctx)
	if !pg.NoRows(err) {
		return keys, err
	}
	private, public, err := webpush.GenerateVAPIDKeys()
	if err = cmp.Or(err, db.New(d.DB).OfferKeys(ctx, public, private)); err != nil {
		return keys, err
	}
	return db.New(d.DB).Keys(ctx)
}

// Register gives a browser to the viewer, in place of their oldest if they have too many.
func (d Devices) Register(ctx context.Context, device Device) error {
	if err := d.check(device); err != nil {
		return err
	}
	return txn.EvenIfSuspended(ctx, d.DB, func(tx *txn.Tx) error {
		later := db.New(tx.Deferred())
		return cmp.Or(later.Register(ctx, db.RegisterParams{UserID: tx.Viewer, Endpoint: device.Endpoint, P256dh: device.P256dh, Auth: device.Auth}),
			later.KeepLatestDevices(ctx, tx.Viewer, mostDevices))
	})
}

func (d Devices) Unregister(ctx context.Context, endpoint string) error {
	if err := text.CheckURL("endpoint", endpoint); err != nil {
		return err
	}
	return txn.EvenIfSuspended(ctx, d.DB, func(tx *txn.Tx) error { return db.New(tx).Unregister(ctx, tx.Viewer, endpoint) })
}

// check tells a client early what would never work. A name's address is checked each time that it is dialled.
func (d Devices) check(device Device) error {
	if err := text.CheckURL("endpoint", device.Endpoint); err != nil {
		return err
	}
	endpoint, _ := url.Parse(device.Endpoint)
	address, err := netip.ParseAddr(endpoint.Hostname())
	isPrivate := err == nil && publicOnly.Safe(lo.Ternary(address.Is4(), "tcp4", "tcp6"), netip.AddrPortFrom(address, 443).String(), nil) != nil
	if (isPrivate || endpoint.Scheme != "https" || endpoint.User != nil) && !slices.Contains(d.PrivateHosts, endpoint.Host) {
		return fault.BadInput("endpoint", "endpoint must be the https URL of a public push service")
	}
	if _, err := ecdh.P256().NewPublicKey(decoded(device.P256dh)); err != nil {
		return fault.BadInput("p256dh", "p256dh must be a public key on the curve P-256, in base64url")
	}
	if len(decoded(device.Auth)) != 16 {
		return fault.BadInput("auth", "auth must be 16 bytes, in base64url")
	}
	return nil
}

func decoded(key string) []byte {
	content, err := base64.RawURLEncoding.DecodeString(strings.TrimSuffix(strings.TrimSuffix(key, "="), "="))
	return lo.Ternary(err == nil && !strings.ContainsAny(key, "\r\n"), content, nil)
}

// publicOnly judges the address that a name has resolved to, so a name cannot lead somewhere else after its check.
var publicOnly = ssrf.New(ssrf.WithAnyPort())

// client uses no proxy and follows no redirect, since either would pass the guard by.
func (d Devices) client() *http.Client {
	return &http.Client{
		Timeout:       sendWithin,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			// A dial outlives its request, so it needs time-outs of its own.
			TLSHandshakeTimeout: sendWithin, ForceAttemptHTTP2: true, MaxIdleConns: 100, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10,
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				dialer := net.Dialer{Timeout: sendWithin, Control: publicOnly.Safe}
				if slices.Contains(d.PrivateHosts, address) {
					dialer.Control = nil
				}
				return dialer.DialContext(ctx, network, address)
			},
		},
	}
}
