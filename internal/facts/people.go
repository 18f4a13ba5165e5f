package facts

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
	"github.com/refract/refract/internal/store/pg"
)

// PersonCounts is apart from the person, since it changes far more often and decides nothing.
type PersonCounts struct{ Followers, Following int }

type holder struct{ ID social.UserID }

// arrival is who has a subject, and the facts that their request is likely to miss next. Loading those with it saves a round.
type arrival struct {
	ID        social.UserID
	Relations *Relations
	Own       *timeline
	Mutes     *rule.Mutes
}

func splitArrival(_ key, loaded any, into map[key]any) any {
	a := loaded.(*arrival)
	if a == nil {
		return a
	}
	into[relations.key(a.ID, 0)], into[ownTimelines.head.key(a.ID, 0)] = a.Relations, a.Own
	into[mutes.key(a.ID, 0)] = a.Mutes
	return &arrival{ID: a.ID}
}

const (
	personRow       = `ROW(status, is_private, ROW(version, stamp, audience_revision))`
	personCountsRow = `ROW(follower_count, following_count)`
)

var (
	person = define[rule.Person](definition{name: "person", query: `
		SELECT ` + personRow + ` FROM users WHERE id = k.id`}, nil)
	personCounts = define[PersonCounts](definition{name: "person_counts", use: fresh, query: `
		SELECT ` + personCountsRow + ` FROM users WHERE id = k.id`}, nil)
	subject = define[arrival](definition{name: "subject", split: splitArrival, query: fmt.Sprintf(`
		SELECT ROW(viewer.id, (%s), (%s), (%s)) FROM users viewer WHERE viewer.subject = k.name`,
		relations.queryFor("viewer.id"), ownTimelines.head.queryFor("viewer.id"), mutes.queryFor("viewer.id"))}, nil)
	handle = define[holder](definition{name: "handle", query: `
		SELECT ROW(id) FROM users WHERE lower(handle) = k.name AND status <> 'DELETED'`}, nil)
)

// Viewer is who has a token's subject, or 0.
func (v *View) Viewer(tokenSubject string) social.UserID {
	if tokenSubject == "" {
		return 0
	}
	return lo.FromPtr(subject.named(v, 0, tokenSubject)).ID
}

// HolderOf is who has a folded handle, or 0.
func (v *View) HolderOf(folded string) social.UserID {
	return lo.FromPtr(handle.named(v, 0, folded)).ID
}

func (v *View) PersonCounts(id social.UserID) PersonCounts { return lo.FromPtr(personCounts.of(v, id)) }

// JudgedPerson is a person as a viewer stands to them. Person is nil if they have no row.
type JudgedPerson struct {
	ID social.UserID
	*rule.Person
	Tie      rule.Tie
	IsViewer bool
	HiddenAs page.Reason
}

// JudgePerson applies the rule to a person.
func (v *View) JudgePerson(viewer, id social.UserID) JudgedPerson {
	return judgedPerson(viewer, id, person.of(v, id), v.Tie(viewer, id))
}

func judgedPerson(viewer, id social.UserID, person *rule.Person, tie rule.Tie) JudgedPerson {
	return JudgedPerson{id, person, tie, id == viewer, rule.JudgePerson(id == viewer, person, tie)}
}

// IsActive is false for someone who is suspended or deleted.
func (v *View) IsActive(id social.UserID) bool {
	found := person.of(v, id)
	return found != nil && found.Status == social.Active
}

// LoadPerson judges one person inside a writer's transaction.
func LoadPerson(ctx context.Context, tx pg.Conn, viewer, id social.UserID) (JudgedPerson, error) {
	return Load(ctx, tx, func(v *View) JudgedPerson { return v.JudgePerson(viewer, id) })
}
