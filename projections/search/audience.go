package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections/search/db"
)

// The gate checks every hit, but a page scans a limited number, and where it stops reveals how many were hidden. So the
// index also stores each post's audience, and a query excludes the posts that the viewer cannot see.

const (
	everyone = "everyone"
	nobody   = "nobody"
	// maxIDs bounds each list of ids in a query, well below the engine's limit of 65,536. The gate filters the rest.
	maxIDs = 20_000
	// maxExclusions keeps a query below the engine's limit of 1,024 clauses.
	maxExclusions = 100
)

// audienceKey names the followers of a person, the members of a community, or a person alone.
func audienceKey(audience social.Visibility, id int64) string { return fmt.Sprint(audience, ":", id) }

// audienceKeyOf takes the verdict for an anonymous viewer.
func audienceKeyOf(post facts.Judged) string {
	switch audience := post.Audience.Of; {
	case !slices.Contains([]page.Reason{"", page.Audience, page.Community}, post.HiddenAs):
		return nobody
	case audience == social.Public:
		return everyone
	case audience == social.InCommunity:
		return audienceKey(audience, post.Post.CommunityID)
	default:
		return audienceKey(audience, post.Root.AuthorID)
	}
}

// audienceRevision rises whenever a change to another row alters a post's audience.
func audienceRevision(post facts.Judged) int64 {
	revision := post.Author.AudienceRevision + lo.FromPtr(post.Community).AudienceRevision
	if post.Post.RootID != 0 {
		revision += post.Root.AudienceRevision
	}
	if post.Root.AuthorID != post.Post.AuthorID {
		revision += post.RootAuthor.AudienceRevision
	}
	return revision
}

// visibleTo matches the posts that the gate would show a viewer, as far as the index knows.
func visibleTo(ctx context.Context, queries *db.Queries, viewer social.UserID) (object, error) {
	if viewer == 0 {
		return term("audience", everyone), nil
	}
	audiences, err := queries.ViewerAudiences(ctx, viewer, maxIDs)
	if err != nil {
		return nil, err
	}
	hidden, err := queries.BlockedAndMuted(ctx, viewer, maxIDs)
	if err != nil {
		return nil, err
	}
	admitting, moderated := []string{everyone, audienceKey(social.Followers, viewer), audienceKey(social.Private, viewer)}, []int64{}
	closed := []object{terms("author", hidden.Muted), terms("community", hidden.BannedFrom)}
	for _, c := range audiences {
		if admitting = append(admitting, audienceKey(c.Audience, c.ID)); c.Moderates {
			moderated = append(moderated, c.ID)
		}
		if c.Since != 0 && len(closed) <= maxExclusions {
			writtenBefore := object{"range": object{"privateAt": object{"gt": 0, "lte": c.Since}}}
			closed = append(closed, object{"bool": object{"filter": []object{term("audience", audienceKey(c.Audience, c.ID)), writtenBefore}}})
		}
	}
	open := []object{terms("audience", admitting)}
	if len(audiences) >= maxIDs {
		open = []object{{"bool": object{"must_not": term("audience", nobody)}}}
	}
	closed = append(closed, object{"bool": object{
		"filter": anyOf(terms("author", hidden.Blocked), terms("rootAuthor", hidden.Blocked)), "must_not": terms("community", moderated),
	}})
	return anyOf(term("author", viewer), object{"bool": object{"filter": open, "must_not": closed}}), nil
}
