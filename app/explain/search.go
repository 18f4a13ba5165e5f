package explain

import (
	"context"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/social"
)

// Search follows a post to what a person can find. Unlike the other readers, search cannot do without its projection.
func Search(ctx context.Context, stores *app.Stores, handle string, post social.PostID) (Explanation, error) {
	q, err := inquire(ctx, stores, "search", handle, post)
	if err != nil {
		return Explanation{}, err
	}
	q.need("published", q.published())
	indexed, err := q.project(ctx, "post_search")
	q.Shown = q.Shown && !indexed.Broken()
	q.need("gate", q.gate(q.muting.HidesFromLists()))
	return q.Explanation, err
}
