// Package media serves uploaded pictures, video and audio. The gate makes their links.
package media

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/media/db"
)

// processingPatience is how long a link waits for the worker, since a page that shows a new picture does not ask again.
const processingPatience = 5 * time.Second

// Uploads reads uploads.
type Uploads struct {
	Gate *gate.Gate
	// Files is nil unless a blob store is set.
	Files *files.Store
}

// Upload is what its owner can know of one.
type Upload struct {
	UploadID string
	Status   social.UploadStatus
	Problem  *string
}

// Mine is nil for another person's.
func (u Uploads) Mine(ctx context.Context, id int64) (*Upload, error) {
	viewer, err := u.Gate.RequireViewer(ctx)
	if err != nil {
		return nil, err
	}
	switch row, err := db.New(u.Gate.Main).Upload(ctx, id); {
	case pg.NoRows(err) || err == nil && row.UserID != viewer:
		return nil, nil
	default:
		return &Upload{ident.Upload.Format(id), row.Status, row.Problem}, err
	}
}

// File is what a link leads to.
type File struct {
	io.ReadSeekCloser
	ContentType string
	ExpiresAt   time.Time
}

var errDeadLink = fault.NotFound("", "file: the link has expired, or the file is gone")

// Open returns the file behind a link, which can be read until ctx ends.
func (u Uploads) Open(ctx context.Context, upload, token string) (File, error) {
	grant, isLive := u.Gate.OpenLink(upload, token)
	if !isLive || u.Files == nil {
		return File{}, errDeadLink
	}
	id := ident.Upload.Parse(upload)
	for began := time.Now(); ; {
		switch row, err := db.New(u.Gate.Main).Upload(ctx, id); {
		case pg.NoRows(err) || row.Status == social.UploadFailed:
			return File{}, errDeadLink
		case err != nil:
			return File{}, err
		case row.Status == social.UploadReady:
			file, err := u.Files.Open(ctx, files.OfMedia(id, grant.IsThumbnail))
			return File{file, lo.Ternary(grant.IsThumbnail, row.ThumbnailType, row.TrueType), time.Unix(grant.ExpiresAt, 0)}, err
		case time.Since(began) > processingPatience || !loop.Pause(ctx, 250*time.Millisecond):
			return File{}, fault.Unavailable("the file", errors.New("it is still being processed"))
		}
	}
}
