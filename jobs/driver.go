package jobs

import (
	"context"
	"errors"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/refract/refract/internal/store/pg"
)

// driver adds time-outs to the calls that River makes without a cancellable context.
// On a frozen server a fetch would never return, and the retries of the others would outlast a shutdown.
type driver struct {
	*riverpgxv5.Driver
	executor executor
}

func (d driver) GetExecutor() riverdriver.Executor { return d.executor }

type executor struct {
	riverdriver.Executor
	main *pg.DB
	// lingering ends shortly after the worker is told to stop.
	lingering context.Context
}

// newDriver shares our pool, which finds the primary again after a failover. River has no such logic.
func newDriver(lingering context.Context, main *pg.DB) driver {
	plain := riverpgxv5.New(main.Pool())
	return driver{plain, executor{plain.GetExecutor(), main, lingering}}
}

func (e executor) JobGetAvailable(_ context.Context, params *riverdriver.JobGetAvailableParams) (*riverdriver.JobGetAvailableResult, error) {
	return pg.Guarded(e.lingering, e.main, e.Executor.JobGetAvailable, params)
}

func (e executor) JobSetStateIfRunningMany(_ context.Context, params *riverdriver.JobSetStateIfRunningManyParams) ([]*rivertype.JobRow, error) {
	rows, err := pg.Guarded(e.lingering, e.main, e.Executor.JobSetStateIfRunningMany, params)
	if err != nil {
		err = errors.Join(err, e.lingering.Err()) // River retries every error but a cancellation
	}
	return rows, err
}

// LeaderResign is tried once. If it fails, the term ends by itself.
func (e executor) LeaderResign(_ context.Context, params *riverdriver.LeaderResignParams) (bool, error) {
	resigned, _ := pg.Guarded(e.lingering, e.main, e.Executor.LeaderResign, params)
	return resigned, nil
}
