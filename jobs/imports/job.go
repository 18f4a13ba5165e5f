package imports

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/importing"
	"github.com/refract/refract/internal/billing/statement"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/memory"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/imports/db"
)

// mostCrashes keeps a file that exhausts a worker from taking each one in turn.
const mostCrashes = 5

// Step does the next import or undo that a merchant has waiting. After an outage it starts that one again.
func (m Importer) Step(ctx context.Context, merchant billing.MerchantID) (more bool, err error) {
	return m.step(ctx, merchant, progress.Silent)
}

func (m Importer) step(ctx context.Context, merchant billing.MerchantID, watcher progress.Func) (more bool, err error) {
	ran, err := m.inTurn(ctx, merchant, func() error {
		row, err := db.New(m.Bills.Main).NextImport(ctx, merchant)
		if more = err == nil; !more {
			return lo.Ternary(pg.NoRows(err), nil, err)
		}
		i := &run{Importer: m, merchant: merchant, id: row.ID, isUndo: row.UndoneAt != nil}
		ctx, stop := i.watch(ctx, watcher)
		defer stop(nil)
		defer memory.Stream()()
		if err := cmp.Or(json.Unmarshal(row.Request, &i.Request), json.Unmarshal(row.Report, &i.report)); err != nil {
			return err
		}
		if i.isUndo {
			return i.undo(ctx)
		}
		failure := errors.New("each worker that began it has died")
		if i.report.Crashes++; i.report.Crashes <= mostCrashes {
			failure = fault.Catch(func() error {
				return inTemporaryFolder(func(folder string) error { return i.fromUploads(ctx, row, folder) })
			})
		}
		if i.report.Crashes--; ctx.Err() != nil || fault.Is(failure, fault.CodeUnavailable) {
			return errors.Join(failure, i.save(context.WithoutCancel(ctx), social.Running))
		}
		if _, isRefusal := errors.AsType[refusal](failure); failure != nil && !isRefusal {
			slog.WarnContext(ctx, "gave up on an import", "import", ident.Import.Format(row.ID), "error", failure)
		}
		return i.finish(ctx, failure)
	})
	return more || !ran, err
}

// fromUploads copies the files to a folder, since they are read several times.
func (i *run) fromUploads(ctx context.Context, row db.StatementImport, folder string) error {
	switch {
	case len(row.UploadIds) == 0: // the command holds the merchant's turn for as long as it lives
		return errors.New("its command was cut off")
	case i.Files == nil:
		return fault.Unavailable("the store for files", files.ErrNotSet)
	}
	parts := make([]statement.Part, len(row.UploadIds))
	for n, upload := range row.UploadIds {
		i.show("fetching "+row.FileNames[n], int64(n), int64(len(parts)))
		file, err := os.CreateTemp(folder, "upload")
		if err != nil {
			return err
		}
		parts[n] = statement.Part{Name: row.FileNames[n], Path: file.Name()}
		switch err := cmp.Or(i.Files.Read(ctx, files.OfUpload(upload), func() io.Writer { return file }), file.Close()); {
		case fault.Is(err, fault.CodeNotFound):
			return refusal{fmt.Errorf("%s: the upload has expired, or was erased with its account: upload it again", row.FileNames[n])}
		case err != nil:
			return err
		}
	}
	return i.bringIn(ctx, parts, folder)
}

func (i *run) undo(ctx context.Context) (err error) {
	reach, done := i.report.Reach, int64(0)
	advance := func(rows int) {
		done += int64(rows)
		i.show("undoing", done, max(done, int64(i.report.Rows)))
	}
	switch {
	case reach.To.IsZero():
		return i.save(ctx, social.Done)
	case i.Side == importing.Trades:
		err = i.Reconciler.Undo(ctx, i.merchant, i.id, reach.Span, advance)
	case i.Correct: // a bill that it took out of one month and never put into the other can lie anywhere
		err = i.Bills.Undo(ctx, i.merchant, i.id, billing.Span{From: time.Unix(0, 0), To: time.UnixMilli(billing.EndOfTime)}, advance)
	default:
		err = i.Bills.Undo(ctx, i.merchant, i.id, reach.Span, advance)
	}
	if err == nil {
		err = i.Reconciler.Forget(ctx, i.merchant, reach.Providers, reach.Span)
	}
	if err != nil {
		return err
	}
	return i.save(ctx, social.Done)
}
