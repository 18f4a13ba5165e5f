package gate

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/projections/cards"
	"github.com/refract/refract/readers/gate/db"
)

// User is a person as the viewer sees them.
type User struct {
	*cards.User
	AvatarThumbnailURL *string
	FollowerCount      int
	FollowingCount     int
	ViewerFollowState  social.FollowState
	ViewerHasBlocked   bool
	ViewerHasMuted     bool
	// IsException is set for a hidden person who is shown only because of an Exception.
	IsException bool
	// status is empty unless the viewer is this person or an admin.
	status social.UserStatus
}

// IsSuspended is nil unless the viewer may know.
func (u *User) IsSuspended() *bool {
	if u.status == "" {
		return nil
	}
	return new(u.status == social.Suspended)
}

// judgedUser is all that shows a person, but for the card.
type judgedUser struct {
	facts.JudgedPerson
	counts facts.PersonCounts
}

func (p judgedUser) key() cards.Key { return cardKey(p.ID, p.Revisions) }

func (p judgedUser) mayReview(ctx context.Context) bool {
	return isAdmin(ctx) && rule.MayBeReviewed(p.Person)
}

func (p judgedUser) shown(ctx context.Context, card *cards.User) *User {
	user := &User{
		User: withShownName(card), FollowerCount: p.counts.Followers, FollowingCount: p.counts.Following,
		ViewerFollowState: p.Tie.FollowState(), ViewerHasBlocked: p.Tie.Blocks, ViewerHasMuted: p.Tie.Mutes, IsException: p.HiddenAs != "",
	}
	switch {
	case p.IsViewer || p.mayReview(ctx):
		user.status = p.Status
	case p.Status != social.Active:
		// Show only the name of a suspended or deleted person, or a list of blocks would reveal their profile.
		named := *user.User
		named.Bio, named.AvatarURL, named.Attributes, user.User = "", nil, nil, &named
	}
	return user
}

func (u *User) GlobalID() string { return ident.User.Format(u.ID) }

// withShownName copies a card whose name is not safe to show, since cards are shared.
func withShownName(card *cards.User) *cards.User {
	name := social.ShownName(card.DisplayName, card.Handle)
	if name == card.DisplayName {
		return card
	}
	shown := *card
	shown.DisplayName = name
	return &shown
}

// User is nil for a person who is hidden or does not exist.
func (g *Gate) User(ctx context.Context, id social.UserID) (*User, error) {
	if id == 0 {
		return nil, nil
	}
	user, err := g.user.Load(ctx, id)
	return user.Visible, err
}

// Me is nil without a token or a profile.
func (g *Gate) Me(ctx context.Context) (*User, error) {
	viewer, err := g.Viewer(ctx)
	if err != nil {
		return nil, err
	}
	return g.User(ctx, viewer)
}

// UserByHandle takes a handle in any case, with or without its @.
func (g *Gate) UserByHandle(ctx context.Context, handle string) (*User, error) {
	id, err := g.handle.Load(ctx, social.FoldHandle(handle))
	if err != nil {
		return nil, err
	}
	return g.OpenUser(ctx, id)
}

func (g *Gate) holders(ctx context.Context, folded []string) (map[string]social.UserID, error) {
	return facts.Read(ctx, g.Facts, func(v *facts.View) map[string]social.UserID {
		return lo.SliceToMap(folded, func(handle string) (string, social.UserID) { return handle, v.HolderOf(handle) })
	})
}

func (g *Gate) followers(ctx context.Context, among []social.UserID) (map[social.UserID]bool, error) {
	caller := auth.From(ctx)
	if !caller.SignedIn() {
		return nil, nil
	}
	ids, err := db.New(g.Main).FollowersAmong(ctx, caller.Subject, among)
	return lo.SliceToMap(ids, func(id social.UserID) (social.UserID, bool) { return id, true }), err
}

// Users gates a batch of people.
func (g *Gate) Users(ctx context.Context, ids []social.UserID) (map[social.UserID]Result[User], error) {
	return g.UsersWith(ctx, ids, NoException)
}

// Exception picks the hidden people whom a list shows anyway.
type Exception func(judgedUser) bool

var (
	NoException Exception = func(judgedUser) bool { return false }
	// Blockers shows those who have blocked the viewer.
	Blockers Exception = func(p judgedUser) bool { return p.HiddenAs == page.Blocked }
	Everyone Exception = func(judgedUser) bool { return true }
)

// UsersDespiteBlocks is for lists that nobody may hide from by blocking the viewer.
func (g *Gate) UsersDespiteBlocks(ctx context.Context, ids []social.UserID) (map[social.UserID]*User, error) {
	found, err := g.UsersWith(ctx, ids, Blockers)
	users := make(map[social.UserID]*User, len(found))
	for id, user := range found {
		users[id] = user.Visible
	}
	return users, err
}

// UsersWith also shows those hidden people for whom an exception is made.
func (g *Gate) UsersWith(ctx context.Context, ids []social.UserID, excepted Exception) (map[social.UserID]Result[User], error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return judgeAndShow(ctx, g, func(v *facts.View, viewer social.UserID) []judgedUser {
		return lo.FilterMap(ids, func(id social.UserID, _ int) (judgedUser, bool) {
			person := judgedUser{v.JudgePerson(viewer, id), v.PersonCounts(id)}
			return person, person.Person != nil
		})
	}, func(people []judgedUser, from cardSource) (map[social.UserID]Result[User], error) {
		shown, hidden := lo.FilterReject(people, func(person judgedUser, _ int) bool { return person.HiddenAs == "" || excepted(person) })
		userCards, err := cardsAt(ctx, g.userCards, from, xslices.Map(shown, judgedUser.key))
		if err != nil {
			return nil, err
		}
		found := make(map[social.UserID]Result[User], len(people))
		for _, person := range hidden {
			found[person.ID] = Result[User]{HiddenAs: person.HiddenAs, mayReview: person.mayReview(ctx)}
		}
		for _, person := range shown {
			found[person.ID] = Result[User]{Visible: g.userWithLinks(ctx, person.shown(ctx, userCards[person.key()]))}
		}
		return found, nil
	})
}
