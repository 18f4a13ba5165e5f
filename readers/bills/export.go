package bills

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/billing/statement"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
)

// Exports makes links to files of bills, and the files.
type Exports struct {
	Merchants *Merchants
	Shards    *shard.Router
	Seals     *page.Sealer
	// Lifetime is how long a link can start a download.
	Lifetime time.Duration
}

// grant is the encrypted content of a link. It names who made the link, whose role is checked on every use.
type grant struct {
	Viewer    social.UserID
	Merchant  billing.MerchantID
	Filter    *billing.FilterInput
	Format    statement.ExportFormat
	ExpiresAt time.Time
}

var errDeadLink = fault.NotFound("", "export: the link has expired, or its maker may no longer export these bills")

// Link returns the token of a download, and when it expires.
func (e Exports) Link(ctx context.Context, id billing.MerchantID, filter *billing.FilterInput, format statement.ExportFormat) (token string, expiresAt time.Time, err error) {
	viewer, err := e.Merchants.gate.RequireViewer(ctx)
	if err != nil {
		return "", expiresAt, err
	}
	if _, err := e.Merchants.forExport(ctx, viewer, id); err != nil {
		return "", expiresAt, err
	}
	if _, err := filter.Parse(); err != nil {
		return "", expiresAt, err
	}
	expiresAt = time.Now().Add(e.Lifetime)
	return e.Seals.Scope("export").Seal(grant{viewer, id, filter, format, expiresAt}), expiresAt, nil
}

// Write streams a link's file from the shards. Begin is called before the first byte, and an error after that means a cut-off file.
func (e Exports) Write(ctx context.Context, token string, begin func(name string) io.Writer) error {
	var g grant
	if !e.Seals.Scope("export").Open(token, &g) || time.Now().After(g.ExpiresAt) {
		return errDeadLink
	}
	filter, err := g.Filter.Parse()
	if err != nil {
		return err
	}
	merchant, err := e.allowed(ctx, g)
	if err != nil {
		return err
	}
	var file statement.Writer
	// Filtering here, not in SQL, keeps each statement to one batch of rows.
	for bills, err := range e.Shards.Walk(ctx, g.Merchant, filter.FromMillis, filter.ToMillis) {
		if err != nil {
			return err
		}
		if file == nil {
			zone, err := merchant.Zone()
			if err != nil {
				return err
			}
			file = statement.NewWriter(begin("bills-"+merchant.GlobalID()+"."+strings.ToLower(string(cmp.Or(g.Format, "CSV")))), g.Format, zone)
		} else if _, err := e.allowed(ctx, g); err != nil {
			return err
		}
		for _, bill := range lo.Filter(bills, func(b billing.Bill, _ int) bool { return filter.Matches(b) }) {
			if err := file.Write(bill); err != nil {
				return err
			}
		}
		if err := file.Flush(); err != nil {
			return err
		}
	}
	return file.Close() // a walk yields at least one batch
}

func (e Exports) allowed(ctx context.Context, g grant) (*Merchant, error) {
	merchant, err := e.Merchants.forExport(ctx, g.Viewer, g.Merchant)
	if fault.Is(err, fault.CodeNotFound) || fault.Is(err, fault.CodeForbidden) {
		return nil, errDeadLink
	}
	return merchant, err
}
