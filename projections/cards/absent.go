package cards

import (
	"context"
	"time"

	"github.com/refract/refract/internal/each"
)

// absentTTL bounds the delay when the projection cannot end an absence by invalidating it.
const absentTTL = 3 * time.Second

func (s *Store[C]) absentKey(id int64) string { return "absent:" + s.Kind.Format(id) }

// WithoutAbsent drops the ids that had no row a moment ago.
func (s *Store[C]) WithoutAbsent(ctx context.Context, ids []int64) (rest []int64) {
	for i, absent := range s.cache.Get(ctx, each.To(ids, s.absentKey)...) {
		if absent == nil {
			rest = append(rest, ids[i])
		}
	}
	return rest
}

// RememberAbsent notes ids that have no row, until one is created or a few seconds pass.
func (s *Store[C]) RememberAbsent(ctx context.Context, ids []int64) {
	marks := make(map[string][]byte, len(ids))
	for _, id := range ids {
		marks[s.absentKey(id)] = []byte("1")
	}
	s.cache.Set(ctx, absentTTL, marks)
}
