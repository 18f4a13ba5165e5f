// Package imports brings statement files in, as bills or as upstream trades, and takes them out again. It reads every
// file to its end before it writes, so a file with a fault writes nothing. Writing is repeatable, so an import
// that was cut off is simply run again.
package imports

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/importing"
	"github.com/refract/refract/internal/billing/statement"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/files"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/imports/db"
	"github.com/refract/refract/jobs/reconcile"
	billwriter "github.com/refract/refract/writers/bills"
)

// saveEvery is how often progress is stored.
const saveEvery = 500 * time.Millisecond

// Importer runs the imports of the command and of the API, one at a time for each merchant.
type Importer struct {
	Bills      billwriter.Bills
	Reconciler reconcile.Reconciler
	// Files is nil unless a blob store is set.
	Files *files.Store
}

// run is one attempt at an import, or at its undo.
type run struct {
	Importer
	importing.Request
	merchant billing.MerchantID
	// id is 0 for the command's dry run, which leaves no trace.
	id     int64
	isUndo bool
	report importing.Report
	show   progress.Func
	// paths are the command's files. Members see only their names.
	paths []string

	options statement.Options
	parts   []part
	windows map[billing.Window]bool
}

// watch makes the run store its progress, and pass it on. The context ends if another process takes the import for dead.
func (i *run) watch(ctx context.Context, watcher progress.Func) (context.Context, context.CancelCauseFunc) {
	ctx, stop := context.WithCancelCause(ctx)
	var savedAt time.Time
	i.show = func(stage string, done, total int64) {
		watcher(stage, done, total)
		if i.report.Progress = (importing.Progress{Stage: stage, Done: done, Total: total}); time.Since(savedAt) > saveEvery {
			if err := i.save(ctx, social.Running); errors.Is(err, errOvertaken) { // the work itself meets any outage
				stop(err)
			}
			savedAt = time.Now()
		}
	}
	return ctx, stop
}

var errOvertaken = errors.New("another process has ended this import")

func (i *run) save(ctx context.Context, status social.JobStatus) error {
	if i.id == 0 {
		return nil
	}
	shown := i.report
	for _, lines := range []*[]string{&shown.Problems, &shown.Remarks, &shown.Notes} {
		*lines = xslices.Map(*lines, func(line string) string {
			if path, found := lo.Find(i.paths, func(path string) bool { return strings.HasPrefix(line, path+":") }); found {
				line = shownName(path) + line[len(path):]
			}
			return strings.ReplaceAll(line, "\x00", "") // which PostgreSQL cannot store
		})
	}
	shown.IgnoredColumns = xslices.Map(shown.IgnoredColumns, func(name string) string { return strings.ReplaceAll(name, "\x00", "") })
	report, err := json.Marshal(shown)
	if err != nil {
		return err
	}
	saved, err := db.New(i.Bills.Main).SaveReport(ctx, db.SaveReportParams{ID: i.id, Report: report, Status: status, IsUndo: i.isUndo})
	if err == nil && saved == 0 {
		return errOvertaken
	}
	return err
}

// bringIn checks the files, and then writes them.
func (i *run) bringIn(ctx context.Context, files []statement.Part, folder string) (err error) {
	if i.options, err = i.Options(i.merchant); err != nil {
		return refusal{err}
	}
	zones, err := billwriter.Zones(ctx, i.Bills.Main, []int64{i.merchant})
	if err != nil {
		return err
	}
	i.options.MerchantZone, i.windows, i.report.Outcome = zones[i.merchant], map[billing.Window]bool{}, importing.Outcome{}
	i.unpack(ctx, files, folder)
	checked, err := i.check(ctx)
	var coverage []billing.Coverage
	if err == nil && i.Side == importing.Trades && !i.Partial {
		coverage, err = i.cover(checked)
	}
	if err != nil {
		return err
	}
	if err := i.save(ctx, social.Running); err != nil {
		return err
	}
	if i.Side == importing.Trades {
		err = i.writeTrades(ctx, coverage)
	} else {
		err = i.writeBills(ctx)
	}
	if err == nil && !i.DryRun && i.report.Written > 0 {
		err = i.Reconciler.Expect(ctx, slices.Collect(maps.Keys(i.windows)))
	}
	if err != nil && !i.DryRun {
		return fmt.Errorf("%w\n%s", err, unfinished)
	}
	return err
}

const unfinished = "The import is unfinished. Run it again: nothing is written twice"

// finish stores how the run ended. Only what is wrong with the files is for members to read.
func (i *run) finish(ctx context.Context, failure error) error {
	if failure == nil {
		return i.save(ctx, social.Done)
	}
	i.report.Problems = []string{unfinished}
	_, isOfDisk := errors.AsType[*os.PathError](failure)
	if problems, isRefusal := errors.AsType[refusal](failure); isRefusal && !isOfDisk {
		i.report.Problems = xslices.Map(problems, error.Error)
	}
	return i.save(ctx, social.Failed)
}

func inTemporaryFolder(work func(folder string) error) error {
	folder, err := os.MkdirTemp("", "refract-import")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	return work(folder)
}

// inTurn runs work unless another process is at the merchant's imports. It then pauses instead.
func (m Importer) inTurn(ctx context.Context, merchant billing.MerchantID, work func() error) (ran bool, err error) {
	if ran, err = m.Bills.Main.Exclusively(ctx, fmt.Sprint("import for ", merchant), work); !ran && err == nil {
		loop.Pause(ctx, time.Second)
	}
	return ran, err
}

func insert(ctx context.Context, conn pg.Conn, row db.InsertImportParams, request importing.Request) (id int64, err error) {
	if row.Request, err = json.Marshal(request); err != nil {
		return 0, err
	}
	return db.New(conn).InsertImport(ctx, row)
}

// Run imports local files now, for the command.
func (m Importer) Run(ctx context.Context, merchant billing.MerchantID, request importing.Request, paths []string, watcher progress.Func) (importing.Outcome, error) {
	if zones, err := billwriter.Zones(ctx, m.Bills.Main, []int64{merchant}); len(zones) == 0 {
		return importing.Outcome{}, cmp.Or(err, fmt.Errorf("there is no %s", ident.Merchant.Format(merchant)))
	}
	i := &run{Importer: m, Request: request, merchant: merchant, paths: paths}
	ctx, stop := i.watch(ctx, watcher)
	defer stop(nil)
	bringIn := func(folder string) error {
		return i.bringIn(ctx, xslices.Map(paths, func(path string) statement.Part { return statement.Part{Name: path, Path: path} }), folder)
	}
	if request.DryRun {
		err := inTemporaryFolder(bringIn)
		return i.report.Outcome, err
	}
	for {
		ran, err := m.inTurn(ctx, merchant, func() (err error) {
			row := db.InsertImportParams{MerchantID: merchant, UploadIds: []int64{}, FileNames: xslices.Map(paths, shownName)}
			if i.id, err = insert(ctx, m.Bills.Main.Conn, row, request); err != nil {
				return err
			}
			failure := inTemporaryFolder(bringIn)
			return cmp.Or(failure, i.finish(context.WithoutCancel(ctx), failure))
		})
		if ran || err != nil {
			i.report.ID = ident.Import.Format(i.id)
			return i.report.Outcome, err
		}
		watcher("waiting for another import", 0, 0)
	}
}

func shownName(path string) string { return strings.ToValidUTF8(filepath.Base(path), "?") }
