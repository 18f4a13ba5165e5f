package projections

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"

	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections/db"
)

var errPartIsDone = errors.New("the audit's part is done")

func (a *audit[K]) isInParts() bool { return a.findings.OneIn > 1 && !a.isOfNewTable }

func (a *audit[K]) resume(ctx context.Context) error {
	rows, err := db.New(a.stores.Main).AuditCheckpoint(ctx, a.Layout().Name, a.generation.Number)
	if err != nil || !a.isInParts() || len(rows) == 0 || rows[0].AuditedThrough == nil {
		return err
	}
	a.turn = rows[0].Audits
	return json.Unmarshal(rows[0].AuditedThrough, &a.reached)
}

// scanPart visits all keys, or those of the next part.
func (a *audit[K]) scanPart(ctx context.Context, visit func([]K) error) error {
	var first K
	from, batches := a.reached, int64(0)
	err := a.scan(ctx, from, func(keys []K) error {
		switch batches++; {
		case a.isOfNewTable: // whose one audit is spread over all of it
			if (batches-1)%a.findings.OneIn != 0 {
				return nil
			}
		case a.isInParts() && a.findings.Source.Count+int64(len(a.suspects)) >= a.limit:
			return errPartIsDone
		}
		if err := visit(keys); err != nil {
			return err
		}
		a.reached = keys[len(keys)-1]
		return a.advance(ctx)
	})
	if errors.Is(err, errPartIsDone) {
		return nil
	}
	if a.reached = first; err == nil && batches == 0 && from != first { // the rest has been deleted
		return a.scanPart(ctx, visit)
	}
	return err
}

// advance moves the checkpoint, unless something before it is undecided or is left unrepaired. So a repair meets the drift that was reported.
func (a *audit[K]) advance(ctx context.Context) error {
	if !a.isInParts() || len(a.suspects) > 0 || a.findings.Stalled || a.findings.Wrong() > 0 && !a.Repair {
		return nil
	}
	reached, err := json.Marshal(a.reached)
	if err != nil {
		return err
	}
	return db.New(a.stores.Main).AdvanceAudit(ctx, db.AdvanceAuditParams{Projection: a.Layout().Name, Number: a.generation.Number, AuditedThrough: reached, Audits: a.turn})
}

// hasItsTurn divides a table's documents by their ids, since a walk through a search index cannot resume at a key.
func (a *audit[K]) hasItsTurn(ref docstore.Ref, _ int) bool {
	return (int64(crc32.ChecksumIEEE([]byte(ref.ID)))+a.turn)%a.findings.OneIn == 0
}
