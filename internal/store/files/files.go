// Package files keeps files in a blob store: a folder that all processes share, or S3.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/singleflight"

	"github.com/refract/refract/internal/fault"
)

// ErrNotSet refuses what needs files, on a deployment that has no place for them.
var ErrNotSet = fault.Forbidden("this needs a store for files, and this site has none: set REFRACT_FILES_URL")

// Store is a folder or a bucket.
type Store struct {
	bucket *blob.Bucket
	// timeout limits each call but a transfer.
	timeout time.Duration
	pings   singleflight.Group
}

// Open takes an absolute path, or a file:// or s3:// URL, and contacts nothing. The namespace starts every name.
func Open(ctx context.Context, address, namespace string, timeout time.Duration) (*Store, error) {
	u, err := &url.URL{Scheme: fileblob.Scheme, Path: address}, error(nil)
	if !filepath.IsAbs(address) {
		if u, err = url.Parse(address); err != nil {
			u = &url.URL{} // the error would quote it
		}
	}
	var bucket *blob.Bucket
	switch {
	case u.User != nil:
		err = errors.New("give its credentials as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case u.Scheme == fileblob.Scheme && u.Host == "" && filepath.IsAbs(u.Path):
		// A file is written beside its place, since a rename cannot cross file systems.
		bucket, err = fileblob.OpenBucket(u.Path, &fileblob.Options{CreateDir: true, DirFileMode: 0o700, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	case u.Scheme == s3blob.Scheme:
		bucket, err = blob.OpenBucket(ctx, address)
	default:
		err = errors.New("it must be a folder's absolute path, or a file:// or s3:// URL")
	}
	if err != nil {
		return nil, err
	}
	return &Store{bucket: blob.PrefixedBucket(bucket, namespace+"/"), timeout: timeout}, nil
}

func (s *Store) Close() { _ = s.bucket.Close() }

// Ping shows that the store can be read. A folder on a silent network mount ignores ctx, so pings share one call, and leave it behind.
func (s *Store) Ping(ctx context.Context) error {
	const absent = "ping"
	answer := s.pings.DoChan("", func() (any, error) {
		// A folder's listing skips what it cannot read, and S3 answers a look-up in a missing bucket as it does for a missing file.
		_, lookUp := s.bucket.Exists(ctx, absent)
		_, _, listing := s.bucket.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: absent + "/"})
		return nil, cmp.Or(lookUp, listing)
	})
	select {
	case <-ctx.Done():
		return fault.Unreachable.Of(storeName, ctx.Err())
	case got := <-answer:
		if got.Err != nil {
			return fault.Unavailable(storeName, got.Err)
		}
		return nil
	}
}

const storeName = "the store for files"

func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case gcerrors.Code(err) == gcerrors.NotFound:
		return fault.NotFound("", "file")
	}
	return fault.Unavailable(storeName, err)
}

// Write streams a file. It appears whole or not at all.
func (s *Store) Write(ctx context.Context, name, contentType string, write func(io.Writer) error) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	file, err := s.bucket.NewWriter(ctx, name, &blob.WriterOptions{ContentType: contentType, MaxConcurrency: 1})
	if err != nil {
		return explain(err)
	}
	watched := &watchedWriter{Writer: file}
	if err = write(watched); err != nil {
		abandon()
	}
	return cmp.Or(explain(watched.failure), err, explain(file.Close()))
}

// watchedWriter tells which end of a copy has failed.
type watchedWriter struct {
	io.Writer
	failure error
}

func (w *watchedWriter) Write(data []byte) (n int, err error) {
	n, w.failure = w.Writer.Write(data)
	return n, w.failure
}

// Open returns a file that can be read from any place, until ctx ends.
func (s *Store) Open(ctx context.Context, name string) (*blob.Reader, error) {
	opening, giveUp := context.WithCancel(ctx)
	defer time.AfterFunc(s.timeout, giveUp).Stop()
	file, err := s.bucket.NewReader(opening, name, nil)
	return file, explain(err)
}

// Read streams a file. begin is called once the file is known to exist.
func (s *Store) Read(ctx context.Context, name string, begin func() io.Writer) error {
	ctx, done := context.WithCancel(ctx)
	defer done()
	file, err := s.Open(ctx, name)
	if err != nil {
		return err
	}
	watched := &watchedWriter{Writer: begin()}
	_, err = file.WriteTo(watched)
	return cmp.Or(watched.failure, explain(cmp.Or(err, file.Close())))
}

// Delete accepts a file that does not exist.
func (s *Store) Delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if err := explain(s.bucket.Delete(ctx, name)); !fault.Is(err, fault.CodeNotFound) {
		return err
	}
	return nil
}

// RemoveStrays removes the files of a folder that have no row, as after a restore, or a process that died while writing.
func (s *Store) RemoveStrays(ctx context.Context, prefix string, existing func(context.Context, []int64) ([]int64, error)) error {
	idOf := func(file *blob.ListObject) int64 {
		number, _, _ := strings.Cut(strings.TrimPrefix(file.Key, prefix), ".")
		id, _ := strconv.ParseInt(number, 10, 64)
		return id
	}
	for next := blob.FirstPageToken; len(next) > 0; {
		listing, cancel := context.WithTimeout(ctx, s.timeout)
		found, following, err := s.bucket.ListPage(listing, next, 1000, &blob.ListOptions{Prefix: prefix})
		if cancel(); err != nil {
			return explain(err)
		}
		ids, err := existing(ctx, xslices.Map(found, idOf))
		for _, file := range found {
			if err == nil && !slices.Contains(ids, idOf(file)) {
				err = s.Delete(ctx, file.Key)
			}
		}
		if err != nil {
			return err
		}
		next = following
	}
	return nil
}

// These are the folders, whose files are named after their rows.
const Exports, Uploads, Media = "exports/", "uploads/", "media/"

// OfMedia names what a worker has made of an upload.
func OfMedia(id int64, isThumbnail bool) string {
	return fmt.Sprint(Media, id, lo.Ternary(isThumbnail, ".thumbnail", ""))
}

// OfUpload names an upload as it arrived, which is never served.
func OfUpload(id int64) string { return fmt.Sprint(Uploads, id) }

// OfExport names an export's file.
func OfExport(id int64) string { return fmt.Sprint(Exports, id, ".zip") }
