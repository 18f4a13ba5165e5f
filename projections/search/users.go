package search

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/cards"
	"github.com/refract/refract/projections/search/db"
)

var userIndex = nameIndex(object{"isPrivate": object{"type": "boolean"}})

func userDocument(user *cards.User, audience db.UserAudiencesRow) (body any, revision int64) {
	if audience.IsShownToAnyone {
		body = object{
			"id": user.ID, "stamp": user.Stamp, "handle": social.FoldHandle(user.Handle), "names": names(user.DisplayName, user.Handle),
			"size": audience.FollowerCount, "isPrivate": user.IsPrivate,
		}
	}
	return body, int64(audience.AudienceRevision) + audience.FollowerRevision
}

func userAudiences(ctx context.Context, conn pg.Conn, ids []social.UserID) (map[social.UserID]db.UserAudiencesRow, error) {
	rows, err := db.New(conn).UserAudiences(ctx, ids)
	return lo.KeyBy(rows, func(row db.UserAudiencesRow) social.UserID { return row.ID }), err
}

// Users is the index of people.
type Users struct {
	index *docstore.Index
	main  *pg.DB
}

func NewUsers(stores projections.Stores) *Users {
	return &Users{stores.Elastic.Index(docstore.Layout{Name: "user_search", Shape: 3, ServesOlder: true}, userIndex), stores.Main}
}

// Projection also follows relations, which change a person's followers.
func (u *Users) Projection() projections.Runner {
	projection := indexed(cards.Users, u.index, u.main, userAudiences, userDocument)
	projection.Topics = append(projection.Topics, event.Relations)
	projection.Affected = func(e event.Event) ([]int64, error) {
		switch {
		case e.Topic == event.Users:
			return projections.ByAggregate(ident.User)(e)
		case e.Name != event.FollowStarted && e.Name != event.FollowAccepted && e.Name != event.FollowEnded:
			return nil, nil
		}
		followed, err := e.User()
		return []int64{followed}, err
	}
	return projection
}

// Find returns an exact handle first, then the matches whom the viewer follows, then the rest.
func (u *Users) Find(ctx context.Context, viewer social.UserID, query string) (page.Fetch[Hit], error) {
	if err := checkQuery(query); err != nil {
		return nil, err
	}
	followed, hidden, err := u.relations(ctx, viewer, false)
	return hits(u.index, ident.User, object{"bool": object{
		"must": bestOf(byName(social.FoldHandle(text.Fold(query)), query)...), "should": scored(10, terms("id", followed)), "must_not": terms("id", hidden),
	}}, object{"_score": "desc"}, object{"handle": "asc"}, object{"id": "asc"}), err
}

// Suggest returns the people whom most of the viewer's follows follow, and then the open accounts with the most followers.
func (u *Users) Suggest(ctx context.Context, viewer social.UserID) (page.Fetch[Hit], error) {
	followed, hidden, err := u.relations(ctx, viewer, true)
	if err != nil {
		return nil, err
	}
	rows, err := db.New(u.main).FollowsOfFollows(ctx, viewer)
	weights := lo.SliceToMap(rows, func(row db.FollowsOfFollowsRow) (int64, int) { return row.ID, row.Ways })
	isOpen := object{"bool": object{"filter": isNamed, "must_not": term("isPrivate", true)}}
	return hits(u.index, ident.User, object{"bool": object{
		"filter": anyOf(isOpen, terms("id", lo.Keys(weights))), "should": append(weighed(weights), scored(1, object{"match_all": object{}})),
		"must_not": terms("id", slices.Concat(followed, hidden, []int64{viewer})),
	}}, largestFirst...), err
}

func (u *Users) relations(ctx context.Context, viewer social.UserID, withRequests bool) (followed, hidden []social.UserID, err error) {
	if viewer == 0 {
		return nil, nil, nil
	}
	// Half of the usual bound, since one query may list these and three more.
	if followed, err = db.New(u.main).Followed(ctx, viewer, withRequests, maxIDs/2); err != nil {
		return nil, nil, err
	}
	closed, err := db.New(u.main).BlockedAndMuted(ctx, viewer, maxIDs/2)
	return followed, slices.Concat(closed.Blocked, closed.Muted), err
}
