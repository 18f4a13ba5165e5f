// Package archive reads the export of a person's own data.
package archive

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/readers/archive/db"
	"github.com/refract/refract/readers/gate"
)

// ExportJob is one request for a person's data.
type ExportJob struct {
	db.AccountExport
}

func (e *ExportJob) GlobalID() string { return ident.Export.Format(e.ID) }

// Exports makes links to the files, and serves them.
type Exports struct {
	Gate  *gate.Gate
	Seals *page.Sealer
	// Files is nil unless a blob store is set.
	Files *files.Store
	// Lifetime is how long a link can start a download.
	Lifetime time.Duration
}

// Mine is nil unless the viewer has an export.
func (e Exports) Mine(ctx context.Context) (*ExportJob, error) {
	viewer, err := e.Gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	return e.of(ctx, viewer)
}

// ByID is nil for another person's.
func (e Exports) ByID(ctx context.Context, id int64) (*ExportJob, error) {
	viewer, err := e.Gate.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	if export, err := e.of(ctx, viewer); export == nil || export.ID == id {
		return export, err
	}
	return nil, nil
}

func (e Exports) of(ctx context.Context, user social.UserID) (*ExportJob, error) {
	rows, err := db.New(e.Gate.Main).ExportOf(ctx, user)
	if len(rows) == 0 {
		return nil, err
	}
	return &ExportJob{rows[0]}, err
}

// grant is the encrypted content of a link.
type grant struct {
	User      social.UserID
	Export    int64
	ExpiresAt time.Time
}

const linkScope = "account export"

var errDeadLink = fault.NotFound("", "export: the link has expired, or the export was replaced or deleted")

// Link returns the token of a download.
func (e Exports) Link(export *ExportJob) string {
	return e.Seals.Scope(linkScope).Seal(grant{export.UserID, export.ID, time.Now().Add(e.Lifetime)})
}

// Write streams a link's file. begin takes the file's name, and is called before the first byte.
func (e Exports) Write(ctx context.Context, token string, begin func(name string) io.Writer) error {
	var g grant
	if !e.Seals.Scope(linkScope).Open(token, &g) || time.Now().After(g.ExpiresAt) {
		return errDeadLink
	}
	export, err := e.of(ctx, g.User)
	switch {
	case export == nil || export.ID != g.Export:
		return cmp.Or(err, errDeadLink)
	case e.Files == nil:
		return files.ErrNotSet
	}
	return e.Files.Read(ctx, files.OfExport(export.ID), func() io.Writer { return begin("account-" + export.CreatedAt.UTC().Format(time.DateOnly) + ".zip") })
}
