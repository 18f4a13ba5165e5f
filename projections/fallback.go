package projections

import (
	"context"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/store/guard"
)

// Fallbacks caps how many reads PostgreSQL takes over from each document store.
type Fallbacks struct{ Mongo, Search *guard.Cap }

// Fallback reads from PostgreSQL what one document store should have answered.
type Fallback struct {
	limit    *guard.Cap
	isCapped func() bool
}

// MongoFallback is capped only while MongoDB is down or wiped. A projection that is a moment behind is no outage.
func (s Stores) MongoFallback() Fallback { return Fallback{s.Fallbacks.Mongo, s.Mongo.RecentlyDown} }

// SearchFallback is always capped, since PostgreSQL must scan for what the index would look up.
func (s Stores) SearchFallback() Fallback {
	return Fallback{s.Fallbacks.Search, func() bool { return true }}
}

// FromPostgres runs a read under the fallback's cap.
func FromPostgres[T any](ctx context.Context, f Fallback, read func() (T, error)) (found T, err error) {
	if f.isCapped() {
		leave, err := f.limit.Enter(ctx)
		if err != nil {
			return found, err
		}
		defer leave()
	}
	return read()
}

// Read asks the source. If that is the projection and it is unavailable, Read switches the source
// to PostgreSQL, so that the rest of the page does not wait for the projection again.
func Read[T any](ctx context.Context, f Fallback, source *page.Source, projection, postgres func() (T, error)) (T, error) {
	if *source == page.Projection {
		if found, err := projection(); !fault.Is(err, fault.CodeUnavailable) {
			return found, err
		}
		*source = page.Postgres
	}
	return FromPostgres(ctx, f, postgres)
}

// Candidates is Read for a list. Both fetches must use the same order and the same positions.
func Candidates[C any](f Fallback, source *page.Source, projection, postgres page.Fetch[C]) page.Fetch[C] {
	return func(ctx context.Context, after *C, limit int) ([]C, error) {
		return Read(ctx, f, source,
			func() ([]C, error) { return projection(ctx, after, limit) },
			func() ([]C, error) { return postgres(ctx, after, limit) })
	}
}
