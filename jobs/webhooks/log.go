package webhooks

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/jobs/webhooks/db"
)

// Delivery is a line of the log.
type Delivery struct {
	ID        int64     `json:"id"`
	CreatedAt time.Time `json:"createdAt"`
	Endpoint  string    `json:"endpoint"`
	EventID   string    `json:"eventId"`
	EventName string    `json:"eventName"`
	Status    string    `json:"status"`
	Attempts  int       `json:"attempts"`
	Answer    string    `json:"answer"`
}

// Choice picks deliveries. An empty field does not filter.
type Choice struct{ Endpoint, Status string }

// Log lists the deliveries before an id, or with 0 the latest.
func (w Webhooks) Log(ctx context.Context, c Choice, before int64, limit int) ([]Delivery, error) {
	rows, err := db.New(w.DB).Log(ctx, db.LogParams{Endpoint: c.Endpoint, Status: c.Status, Before: cmp.Or(before, math.MaxInt64), Most: limit})
	return xslices.Map(rows, func(row db.LogRow) Delivery { return Delivery(row) }), err
}

// Replay makes the chosen deliveries since a time due again: all, or those of some ids.
func (w Webhooks) Replay(ctx context.Context, c Choice, since time.Time, ids []int64) (count int, err error) {
	for wanted := (db.ReplayParams{Endpoint: c.Endpoint, Status: c.Status, Since: since, Ids: ids}); ; {
		replayed, err := db.New(w.DB).Replay(ctx, wanted)
		if err != nil || len(replayed) == 0 {
			return count, err
		}
		count, wanted.After = count+len(replayed), slices.Max(replayed)
	}
}
