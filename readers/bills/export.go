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
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/cache"
)

// Exports makes links to files of bills or of discrepancies, and the files.
type Exports struct {
	Merchants *Merchants
	Shards    *shard.Router
	Seals     *page.Sealer
	// Cache holds the progress of downloads.
	Cache *cache.Cache
	// Lifetime is how long a link can start a download.
	Lifetime time.Duration
}

// Selection is what a file lists: discrepancies, if their query is set, and otherwise bills.
type Selection struct {
	Filter        *billing.FilterInput
	Discrepancies *billing.DiscrepancyQuery `json:",omitempty"`
}

// grant is the encrypted content of a link. It names who made the link, whose role is checked on every use.
type grant struct {
	ID       string
	Viewer   social.UserID
	Merchant billing.MerchantID
	Selection
	Format    statement.ExportFormat
	ExpiresAt time.Time
}

// Link is the way to one export.
type Link struct {
	ID, Token string
	ExpiresAt time.Time
}

var errDeadLink = fault.NotFound("", "export: the link has expired, or its maker may no longer export these bills")

// Link makes a link to what choose selects, once the viewer is known to be allowed.
func (e Exports) Link(ctx context.Context, id billing.MerchantID, format statement.ExportFormat, choose func(*Merchant) (Selection, error)) (Link, error) {
	viewer, err := e.Merchants.gate.RequireViewer(ctx)
	if err != nil {
		return Link{}, err
	}
	merchant, err := e.Merchants.forExport(ctx, viewer, id)
	if err != nil {
		return Link{}, err
	}
	g := grant{ID: ident.Download.Format(ident.Random()), Viewer: viewer, Merchant: id, Format: format, ExpiresAt: time.Now().Add(e.Lifetime)}
	if g.Selection, err = choose(merchant); err == nil {
		_, err = g.Filter.Parse()
	}
	return Link{g.ID, e.Seals.Scope("export").Seal(g), g.ExpiresAt}, err
}

// Write streams a link's file from the shards. Begin is called before the first byte, and an error after that means a cut-off file.
func (e Exports) Write(ctx context.Context, token string, begin func(name string) io.Writer) (err error) {
	var g grant
	if !e.Seals.Scope("export").Open(token, &g) || time.Now().After(g.ExpiresAt) {
		return errDeadLink
	}
	merchant, err := e.allowed(ctx, g)
	if err != nil {
		return err
	}
	zone, err := merchant.Zone()
	if err != nil {
		return err
	}
	name, columns, batches := "bills", statement.BillColumns, e.billRows(ctx, g, zone)
	if g.Discrepancies != nil {
		name, columns, batches = "discrepancies", discrepancyColumns, e.discrepancyRows(ctx, *g.Discrepancies, zone)
	}
	var file statement.Writer
	written := 0
	report := func(status social.JobStatus) {
		e.Cache.SetJSON(context.WithoutCancel(ctx), time.Hour, progressKey(g.Merchant, g.ID), ExportProgress{status, written})
	}
	defer func() { report(lo.Ternary(err == nil, social.Done, social.Failed)) }()
	for rows, err := range batches {
		if err != nil {
			return err
		}
		if file == nil {
			file = statement.NewWriter(begin(name+"-"+merchant.GlobalID()+"."+strings.ToLower(string(cmp.Or(g.Format, "CSV")))), g.Format, columns)
		} else if _, err := e.allowed(ctx, g); err != nil {
			return err
		}
		for _, row := range rows {
			if err := file.Write(row); err != nil {
				return err
			}
		}
		written += len(rows)
		report(social.Running)
		if err := file.Flush(); err != nil {
			return err
		}
	}
	return file.Close() // there is at least one batch
}

// ExportProgress is how far the latest download of a link has come.
type ExportProgress struct {
	Status      social.JobStatus
	RowsWritten int
}

func progressKey(merchant billing.MerchantID, id string) string {
	return "export:" + ident.Merchant.Format(merchant) + ":" + ident.Download.Format(ident.Download.Parse(id))
}

// Progress is nil before a download has begun, and while Redis is down.
func (e Exports) Progress(ctx context.Context, merchant *Merchant, id string) *ExportProgress {
	progress, _ := cache.GetJSON[*ExportProgress](ctx, e.Cache, progressKey(merchant.ID, id))
	return progress
}

func (e Exports) allowed(ctx context.Context, g grant) (*Merchant, error) {
	merchant, err := e.Merchants.forExport(ctx, g.Viewer, g.Merchant)
	if fault.Is(err, fault.CodeNotFound) || fault.Is(err, fault.CodeForbidden) {
		return nil, errDeadLink
	}
	return merchant, err
}
