package writers

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"mime"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// A person holds at most mostUploads, of together largestHeld times the largest size.
const mostUploads, largestHeld = 1000, 4

// Uploads takes files in. Each is kept for a day, unless its owner has put it in a post or made it their avatar by then.
type Uploads struct {
	DB *pg.DB
	// Files is nil unless a blob store is set.
	Files    *files.Store
	MaxBytes int64
}

// Create announces a file, and returns the token that lets its content in. The name may be empty.
func (w Uploads) Create(ctx context.Context, contentType, name string, bytes int64) (id int64, token string, err error) {
	mediaType, _, malformed := mime.ParseMediaType(contentType)
	kind := social.KindOfType(mediaType)
	switch {
	case malformed != nil || len(mediaType) > 200:
		return 0, "", fault.BadInput("contentType", "contentType must be a media type, such as text/csv")
	case bytes < 1 || bytes > w.MaxBytes:
		return 0, "", fault.BadInput("bytes", "an upload has 1 to %d bytes", w.MaxBytes)
	case kind == social.Image && bytes > social.MaxPictureBytes:
		return 0, "", fault.BadInput("bytes", "a picture has at most %d bytes", social.MaxPictureBytes)
	case name != "":
		if err := text.CheckName("name", name, 255); err != nil {
			return 0, "", err
		}
	}
	token = rand.Text()
	err = txn.AsViewer(ctx, w.DB, func(tx *txn.Tx) error {
		if w.Files == nil {
			return files.ErrNotSet
		}
		if err := db.New(tx.Deferred()).LockUploads(ctx, tx.Viewer); err != nil {
			return err
		}
		held, err := db.New(tx).UploadsHeld(ctx, tx.Viewer)
		if err != nil || held.Files >= mostUploads || held.Bytes+bytes > largestHeld*w.MaxBytes {
			return cmp.Or(err, fault.LimitExceeded("a person can upload %d files a day, of together %d bytes", mostUploads, largestHeld*w.MaxBytes))
		}
		id, err = db.New(tx).InsertUpload(ctx, db.InsertUploadParams{UserID: tx.Viewer, Token: token, Bytes: bytes, ContentType: mediaType, Kind: kind, Name: name})
		return err
	})
	return id, token, err
}

var errDeadUpload = fault.NotFound("", "upload: the link has expired")

// Receive stores an upload's content, whole or not at all. A length below 0 is unknown.
func (w Uploads) Receive(ctx context.Context, token string, length int64, content io.Reader) error {
	if w.Files == nil || text.Check("", token, 100) != nil {
		return errDeadUpload
	}
	upload, err := db.New(w.DB).UploadByToken(ctx, token)
	wrongSize := fault.BadInput("", "the content must have exactly the %d bytes that were announced", upload.Bytes)
	switch {
	case pg.NoRows(err):
		return errDeadUpload
	case err != nil:
		return err
	case upload.Status != social.UploadWaiting:
		return fault.Conflict("", "this upload has its content already")
	case length >= 0 && length != upload.Bytes:
		return wrongSize
	}
	// What the client calls the content is never served as its type.
	if err := w.Files.Write(ctx, files.OfUpload(upload.ID), "application/octet-stream", func(file io.Writer) error {
		if copied, _ := io.Copy(file, io.LimitReader(content, upload.Bytes+1)); copied != upload.Bytes {
			return wrongSize
		}
		return nil
	}); err != nil {
		return err
	}
	if marked, err := db.New(w.DB).MarkArrived(ctx, upload.ID); err != nil || marked > 0 {
		return err
	}
	return cmp.Or(w.Files.Delete(ctx, files.OfUpload(upload.ID)), errDeadUpload) // it was erased meanwhile
}

// Remove is the step of the job that follows an upload's deleted row.
func (w Uploads) Remove(ctx context.Context, id int64) (more bool, err error) {
	if w.Files == nil {
		return false, nil
	}
	return false, cmp.Or(w.Files.Delete(ctx, files.OfUpload(id)), w.Files.Delete(ctx, files.OfMedia(id, false)), w.Files.Delete(ctx, files.OfMedia(id, true)))
}

// RemoveStrays is a job's step.
func (w Uploads) RemoveStrays(ctx context.Context) (more bool, err error) {
	existing := db.New(w.DB).ExistingUploads
	return false, cmp.Or(w.Files.RemoveStrays(ctx, files.Uploads, existing), w.Files.RemoveStrays(ctx, files.Media, existing))
}
