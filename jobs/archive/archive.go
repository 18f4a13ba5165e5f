// Package archive builds the zip of everything that a person has stored.
package archive

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/archive/db"
)

const (
	// rowsAtOnce bounds the memory of a build, since one post can hold 200 KB.
	rowsAtOnce = 100
	// patience is how long after its request an export is still tried.
	patience = time.Hour
)

// Builder keeps the files in step with the table account_exports.
type Builder struct {
	DB *pg.DB
	// Files is nil unless a blob store is set.
	Files *files.Store
}

// Step builds the file of an export that is running, and removes that of one whose row is gone.
func (b Builder) Step(ctx context.Context, id int64) (more bool, err error) {
	export, err := db.New(b.DB).Export(ctx, id)
	switch {
	case pg.NoRows(err) && b.Files != nil:
		return false, b.Files.Delete(ctx, files.OfExport(id))
	case pg.NoRows(err):
		return false, nil
	case err != nil, export.Status != social.Running:
		return false, err
	}
	status, failure := social.Done, b.build(ctx, export)
	if failure != nil {
		if time.Since(export.CreatedAt) < patience && !errors.Is(failure, files.ErrNotSet) {
			return false, failure
		}
		status = social.Failed
		slog.WarnContext(ctx, "gave up on an account's export", "error", failure)
	}
	finished, err := db.New(b.DB).Finish(ctx, status, id)
	return finished == 0, err // the account may have been erased meanwhile
}

// build reads one snapshot, so that the files agree with each other.
func (b Builder) build(ctx context.Context, export db.AccountExport) error {
	if b.Files == nil {
		return files.ErrNotSet
	}
	ctx, cancel := context.WithDeadline(ctx, export.CreatedAt.Add(patience))
	defer cancel()
	return b.Files.Write(ctx, files.OfExport(export.ID), "application/zip", func(file io.Writer) error {
		archive := zip.NewWriter(file)
		add := func(name string, write func(*bufio.Writer) error) error {
			entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: export.CreatedAt})
			if err != nil {
				return err
			}
			buffered := bufio.NewWriter(entry) // whose Flush reports any failed write
			return cmp.Or(write(buffered), buffered.Flush())
		}
		err := b.DB.Snapshot(ctx, func(tx pg.Conn) error {
			if _, err := tx.Exec(ctx, "SET LOCAL timezone = 'UTC'"); err != nil {
				return err
			}
			err := cmp.Or(pg.AllowIdling(ctx, tx), add("README.txt", writeGuide))
			for i := 0; i < len(parts) && err == nil; i++ {
				err = add(parts[i].name, func(w *bufio.Writer) error { return parts[i].write(ctx, tx, export.UserID, w) })
			}
			return err
		})
		if err == nil {
			err = b.addMedia(ctx, export, archive)
		}
		return cmp.Or(err, archive.Close())
	})
}

// addMedia leaves a file empty that was deleted meanwhile.
func (b Builder) addMedia(ctx context.Context, export db.AccountExport, archive *zip.Writer) error {
	uploads, err := db.New(b.DB).MediaOf(ctx, export.UserID)
	for i := 0; i < len(uploads) && err == nil; i++ {
		name := files.Media + ident.Upload.Format(uploads[i].ID) + "." + path.Base(uploads[i].TrueType)
		var entry io.Writer
		if entry, err = archive.CreateHeader(&zip.FileHeader{Name: name, Modified: export.CreatedAt}); err == nil {
			if err = b.Files.Read(ctx, files.OfMedia(uploads[i].ID, false), func() io.Writer { return entry }); fault.Is(err, fault.CodeNotFound) {
				err = nil
			}
		}
	}
	return err
}

// write streams a part as a JSON array, with a line for each row.
func (p part) write(ctx context.Context, tx pg.Conn, user social.UserID, w *bufio.Writer) error {
	if _, err := tx.Exec(ctx, "DECLARE part NO SCROLL CURSOR FOR SELECT to_json(r)::text FROM ("+p.query+") r", user); err != nil {
		return err
	}
	_, _ = w.WriteString("[")
	for separator := "\n"; ; {
		rows, err := tx.Query(ctx, fmt.Sprint("FETCH ", rowsAtOnce, " FROM part"), pgx.QueryExecModeSimpleProtocol)
		if err != nil {
			return err
		}
		// They are collected first, so that a slow store does not count against the statement's time-out.
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		for _, line := range lines {
			_, _ = w.WriteString(separator + line)
			separator = ",\n"
		}
		if len(lines) < rowsAtOnce {
			_, _ = w.WriteString("\n]\n")
			_, err := tx.Exec(ctx, "CLOSE part")
			return err
		}
	}
}

// RemoveStrays is a job's step.
func (b Builder) RemoveStrays(ctx context.Context) (more bool, err error) {
	return false, b.Files.RemoveStrays(ctx, files.Exports, db.New(b.DB).Existing)
}
