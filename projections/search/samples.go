package search

import (
	"context"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/cache"
)

// What is trending is counted in a sample of the latest open posts, so that it costs the same on a site of any size.
const (
	sampleRounds = 4
	// A round is smaller for a prefix, which is asked for at each key.
	wideRound, narrowRound = 250, 60
	// heavyAuthor is how many posts in a sample keep an author out of its later rounds.
	heavyAuthor = 20
	trendWindow = 7 * 24 * time.Hour
	sampleTTL   = 3 * time.Second
)

var outsideCommunities = term("community", 0)

// Tagged samples the week's posts with hashtags. With a folded prefix, it samples fewer, of any age, that have such a hashtag.
func (p *Posts) Tagged(ctx context.Context, prefix string) ([]social.PostID, error) {
	if prefix != "" {
		return p.sample(ctx, "#"+prefix, narrowRound, outsideCommunities, object{"prefix": object{"hashtags": prefix}})
	}
	return p.sample(ctx, "#", wideRound, outsideCommunities, object{"exists": object{"field": "hashtags"}}, thisWeek())
}

// InCommunities samples the week's posts in public communities.
func (p *Posts) InCommunities(ctx context.Context) ([]social.PostID, error) {
	return p.sample(ctx, "communities", wideRound, object{"bool": object{"must_not": outsideCommunities}}, thisWeek())
}

func thisWeek() object {
	return object{"range": object{"publishedAt": object{"gte": time.Now().Add(-trendWindow).Truncate(time.Hour).UnixMicro()}}}
}

// sample is the same for everyone, so it is shared for a few seconds.
func (p *Posts) sample(ctx context.Context, name string, round int, filters ...object) ([]social.PostID, error) {
	key := "sample:" + name
	ids, isCached := cache.GetJSON[[]social.PostID](ctx, p.cache, key)
	if isCached {
		return ids, nil
	}
	var after *Hit
	posted := map[social.UserID]int{}
	for range sampleRounds {
		heavy := lo.Keys(lo.PickBy(posted, func(_ social.UserID, posts int) bool { return posts >= heavyAuthor }))
		found, err := hits(p.index, ident.Post, object{"bool": object{"filter": append(filters, term("audience", everyone)), "must_not": terms("author", heavy)}},
			newestFirst...)(ctx, after, round)
		if err != nil {
			return nil, err
		}
		for _, hit := range found {
			ids, after = append(ids, hit.ID), &hit
			posted[hit.author]++
		}
		if len(found) < round {
			break
		}
	}
	p.cache.SetJSON(ctx, sampleTTL, key, ids)
	return ids, nil
}
