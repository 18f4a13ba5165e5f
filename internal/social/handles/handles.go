// Package handles finds the person behind a handle.
package handles

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/handles/db"
)

// Resolve maps folded handles to whoever has them now, even if the viewer may not see that person. It leaves out the free ones.
func Resolve(ctx context.Context, conn db.DBTX, handles ...string) (map[string]social.UserID, error) {
	if len(handles) == 0 {
		return nil, nil
	}
	rows, err := db.New(conn).Holders(ctx, handles)
	return lo.SliceToMap(rows, func(row db.HoldersRow) (string, social.UserID) { return row.Handle, row.ID }), err
}
