package imports

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/importing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/imports/db"
	billwriter "github.com/refract/refract/writers/bills"
	"github.com/refract/refract/writers/txn"
)

const (
	mostFiles = 100
	// mostWaiting is for each merchant.
	mostWaiting = 20
	// mostRequestBytes bounds the choices, which are stored.
	mostRequestBytes = 16 << 10
)

// Create queues an import of the viewer's uploads. The idempotency key may be nil.
func (m Importer) Create(ctx context.Context, merchant billing.MerchantID, uploads []int64, request importing.Request, key *string) (int64, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return 0, err
	}
	switch _, err := request.Options(merchant); {
	case len(uploads) == 0 || len(uploads) > mostFiles:
		return 0, fault.BadInput("uploadIds", "an import takes 1 to %d uploads", mostFiles)
	case len(lo.Uniq(uploads)) < len(uploads) && !slices.Contains(uploads, 0):
		return 0, fault.BadInput("uploadIds", "uploadIds names an upload twice")
	case len(encoded) > mostRequestBytes || bytes.Contains(encoded, []byte(`\u0000`)):
		return 0, fault.BadInput("input", "the options take at most %d bytes, none of them NUL", mostRequestBytes)
	case err != nil:
		return 0, fault.BadInput("input", "%s", importing.ForAPI(err.Error()))
	}
	attempt := txn.Attempt{Key: key, Operation: "createStatementImport", Input: []any{merchant, uploads, request}}
	return txn.CreateOnce(ctx, txn.AsViewer, m.Bills.Main, attempt, func(tx *txn.Tx) (int64, error) {
		if err := billwriter.RequireBookkeeper(ctx, tx, merchant, "merchantId", "merchant"); err != nil {
			return 0, err
		}
		if waiting, err := db.New(tx).CountRunning(ctx, merchant); err != nil || waiting >= mostWaiting {
			return 0, cmp.Or(err, fault.LimitExceeded("a merchant can have %d imports waiting", mostWaiting))
		}
		names, err := holdUploads(ctx, tx, uploads)
		if err != nil {
			return 0, err
		}
		id, err := insert(ctx, tx.Conn, db.InsertImportParams{MerchantID: merchant, CreatedBy: &tx.Viewer, UploadIds: uploads, FileNames: names}, request)
		return id, cmp.Or(err, db.New(tx.Deferred()).Enqueue(ctx, merchant))
	})
}

// holdUploads returns their names.
func holdUploads(ctx context.Context, tx *txn.Tx, ids []int64) (names []string, err error) {
	rows, err := db.New(tx).HoldUploads(ctx, ids, tx.Viewer)
	if err != nil {
		return nil, err
	}
	for n, id := range ids {
		switch upload, exists := lo.Find(rows, func(row db.HoldUploadsRow) bool { return row.ID == id }); {
		case !exists:
			return nil, fault.NotFound("uploadIds", "upload")
		case upload.Kind != "":
			return nil, fault.BadInput("uploadIds", "%s was announced as media, and not as a statement", ident.Upload.Format(id))
		case upload.Status == social.UploadWaiting:
			return nil, fault.Conflict("uploadIds", "%s has no content yet: PUT it to its url first", ident.Upload.Format(id))
		default:
			names = append(names, cmp.Or(upload.Name, fmt.Sprint("file ", n+1)))
		}
	}
	return names, nil
}

// Undo queues the undo of an import, for an owner or a finance member. Asking again changes nothing.
func (m Importer) Undo(ctx context.Context, id int64) error {
	return txn.AsViewer(ctx, m.Bills.Main, func(tx *txn.Tx) error {
		_, err := beginUndo(ctx, tx, id, func(merchant billing.MerchantID) error {
			return billwriter.RequireBookkeeper(ctx, tx, merchant, "id", "import")
		})
		return err
	})
}

// UndoNow is Undo for the command. It also does the work, and any that is queued before it.
func (m Importer) UndoNow(ctx context.Context, id int64, watcher progress.Func) error {
	var merchant billing.MerchantID
	err := txn.Run(ctx, m.Bills.Main, func(tx *txn.Tx) (err error) {
		merchant, err = beginUndo(ctx, tx, id, func(billing.MerchantID) error { return nil })
		return err
	})
	for more := true; more && err == nil; {
		more, err = m.step(ctx, merchant, watcher)
	}
	return err
}

func beginUndo(ctx context.Context, tx *txn.Tx, id int64, allow func(billing.MerchantID) error) (billing.MerchantID, error) {
	row, err := db.New(tx).LockImport(ctx, id)
	if pg.NoRows(err) {
		return 0, fault.NotFound("id", "import")
	}
	var request importing.Request
	if err == nil {
		err = cmp.Or(allow(row.MerchantID), json.Unmarshal(row.Request, &request))
	}
	switch {
	case err != nil || row.UndoneAt != nil:
		return row.MerchantID, err
	case request.DryRun:
		return 0, fault.Conflict("id", "a dry run has written nothing")
	case row.Status == social.Running:
		return 0, fault.Conflict("id", "the import is still running: undo it once it has ended")
	}
	later := db.New(tx.Deferred())
	return row.MerchantID, cmp.Or(later.BeginUndo(ctx, lo.EmptyableToPtr(tx.Viewer), id), later.Enqueue(ctx, row.MerchantID))
}
