package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
	searchindex "github.com/refract/refract/projections/search"
	"github.com/refract/refract/readers/gate"
)

type Hashtag struct {
	Name        string
	AuthorCount int
}

// Hashtags reads each from a post's current text, so the index only decides which posts are counted.
func (s Search) Hashtags(ctx context.Context, prefix string, first int) ([]Hashtag, error) {
	if err := cmp.Or(page.CheckSize(first), text.Check("prefix", prefix, 100)); err != nil {
		return nil, err
	}
	prefix = strings.TrimPrefix(text.Fold(strings.TrimSpace(prefix)), "#")
	sample, err := s.PostIndex.Tagged(ctx, prefix)
	if err != nil {
		return nil, err
	}
	posts, err := s.openPosts(ctx, sample)
	spellings := map[string][]string{}
	counts := countAuthors(posts, func(post *gate.Post) []string {
		return lo.FilterMap(post.Hashtags, func(shown string, _ int) (string, bool) {
			folded := text.Fold(shown)
			spellings[folded] = append(spellings[folded], shown)
			return folded, post.Visibility == social.Public && strings.HasPrefix(folded, prefix)
		})
	})
	found := lo.MapToSlice(counts, func(folded string, authors int) Hashtag {
		return Hashtag{commonest(spellings[folded]), authors}
	})
	slices.SortFunc(found, func(a, b Hashtag) int { return cmp.Or(b.AuthorCount-a.AuthorCount, cmp.Compare(a.Name, b.Name)) })
	return found[:min(first, len(found))], err
}

func commonest(spellings []string) string {
	uses := lo.CountValues(spellings)
	return slices.MinFunc(lo.Keys(uses), func(a, b string) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })
}

// mostActive orders communities by how many people have posted in them lately, in public.
func (s Search) mostActive(ctx context.Context) (page.Fetch[searchindex.Hit], error) {
	sample, err := s.PostIndex.InCommunities(ctx)
	if err != nil {
		return nil, err
	}
	posts, err := s.openPosts(ctx, sample)
	return s.CommunityIndex.All(countAuthors(posts, func(post *gate.Post) []social.CommunityID { return []int64{lo.FromPtr(post.CommunityID)} })), err
}

// openPosts returns those that anyone may see, and that the viewer's feeds would show.
func (s Search) openPosts(ctx context.Context, ids []social.PostID) ([]*gate.Post, error) {
	posts, err := s.Gate.PostsWith(ctx, ids, func(v *facts.View, post *facts.Judged) {
		post.HiddenAs = cmp.Or(post.HiddenAs, v.Judge(0, post.ID).HiddenAs)
	})
	return lo.Compact(lo.MapToSlice(posts, func(_ social.PostID, post gate.Result[gate.Post]) *gate.Post { return gate.Unmuted(post).Visible })), err
}

func countAuthors[K comparable](posts []*gate.Post, keysOf func(*gate.Post) []K) map[K]int {
	counts := map[K]int{}
	for _, own := range lo.GroupBy(posts, func(post *gate.Post) social.UserID { return post.AuthorID }) {
		for _, key := range lo.Uniq(lo.FlatMap(own, func(post *gate.Post, _ int) []K { return keysOf(post) })) {
			counts[key]++
		}
	}
	return counts
}
