package rule

import (
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
)

// Instant is a time in microseconds, which is PostgreSQL's precision, in a third of a time.Time's memory.
type Instant int64

const (
	// Always is before every time.
	Always Instant = math.MinInt64
	// Never is after every time. A null is read as Never.
	Never Instant = math.MaxInt64
)

// Time is nil for Never.
func (i Instant) Time() *time.Time {
	if i == Never {
		return nil
	}
	return new(time.UnixMicro(int64(i)))
}

// ScanTimestamptz lets pgx read an Instant.
func (i *Instant) ScanTimestamptz(t pgtype.Timestamptz) error {
	switch {
	case !t.Valid || t.InfinityModifier == pgtype.Infinity:
		*i = Never
	case t.InfinityModifier == pgtype.NegativeInfinity:
		*i = Always
	default:
		*i = Instant(t.Time.UnixMicro())
	}
	return nil
}
