// Package rank orders the FOR_YOU feed. It is pure: the same candidates, taste
// and instant always give the same order. docs/ranking.md explains the formula.
package rank

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
)

// Post is what ranking knows of a post.
type Post struct {
	ID       int64    `bson:"id"`
	AuthorID int64    `bson:"author"`
	Topics   []string `bson:"topics"`
	// PublishedAt is in microseconds.
	PublishedAt int64 `bson:"publishedAt"`
}

// Candidate is a post with its counts and its ties to one viewer.
type Candidate struct {
	Post
	Likes, Replies, Reposts int
	AuthorFollowed          bool
	// LikedByFollowed counts the people whom the viewer follows and who liked it.
	LikedByFollowed int
}

// Taste holds a viewer's affinity for topics and authors, from 0 to 1 for the favourite of each.
type Taste struct {
	topics  map[string]float64
	authors map[int64]float64
}

// Learn derives a viewer's taste from the posts that they liked, saved, reposted or wrote.
func Learn(engaged []Post) Taste {
	taste := Taste{map[string]float64{}, map[int64]float64{}}
	for _, post := range engaged {
		taste.authors[post.AuthorID]++
		for _, topic := range post.Topics {
			// A post with many hashtags says less about each.
			taste.topics[topic] += 1 / float64(len(post.Topics))
		}
	}
	normalise(taste.topics)
	normalise(taste.authors)
	return taste
}

// normalise damps the top with a square root, so that a second interest still counts.
func normalise[K comparable](weights map[K]float64) {
	top := lo.Max(lo.Values(weights))
	for key, weight := range weights {
		weights[key] = math.Sqrt(weight / top)
	}
}

// TopTopics returns the viewer's strongest topics.
func (t Taste) TopTopics(most int) []string {
	topics := slices.SortedFunc(maps.Keys(t.topics), func(a, b string) int { return cmp.Or(cmp.Compare(t.topics[b], t.topics[a]), cmp.Compare(a, b)) })
	return topics[:min(most, len(topics))]
}

// Score is affinity × engagement × freshness. Each factor is 1 for a stranger's brand-new, unnoticed post.
func (t Taste) Score(c Candidate, now time.Time) float64 {
	var topic float64
	for _, name := range c.Topics {
		topic = max(topic, t.topics[name])
	}
	affinity := 1 + 4*topic + t.authors[c.AuthorID] + 0.5*math.Log1p(float64(c.LikedByFollowed))
	if c.AuthorFollowed {
		affinity++
	}
	engagement := 1 + 0.25*math.Log1p(float64(c.Likes+2*c.Replies+3*c.Reposts))
	freshness := 1 / (1 + max(0, now.Sub(time.UnixMicro(c.PublishedAt)).Hours())/24)
	return affinity * engagement * freshness
}

// spreadWindow is how many of the preceding posts count against another by the same author.
const spreadWindow = 8

// Order returns the candidates' ids, best first. Each recent post by the same
// author halves a score, and nobody appears twice in a row while there is anyone else.
func (t Taste) Order(candidates []Candidate, now time.Time) []int64 {
	type scored struct {
		id, author int64
		score      float64
	}
	rest := xslices.Map(candidates, func(c Candidate) scored { return scored{c.ID, c.AuthorID, t.Score(c, now)} })
	slices.SortFunc(rest, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.id, a.id)) })
	var ids, authors []int64
	for len(rest) > 0 {
		best, bestScore := 0, 0.0
		for i, c := range rest {
			if c.score <= bestScore {
				break // a discount only lowers a score
			}
			if score := c.score * discount(authors[max(0, len(authors)-spreadWindow):], c.author); score > bestScore {
				best, bestScore = i, score
			}
		}
		ids, authors = append(ids, rest[best].id), append(authors, rest[best].author)
		rest = slices.Delete(rest, best, best+1)
	}
	return ids
}

func discount(recent []int64, author int64) float64 {
	factor := 1.0
	for i, other := range recent {
		switch {
		case other != author:
		case i == len(recent)-1:
			return 0
		default:
			factor /= 2
		}
	}
	return factor
}
