// Package bench measures Refract through its API, on the stores that the tests use.
// docs/performance.md holds the figures.
package bench

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

//go:embed world.sql
var world string

const (
	post   = `{ id text publishedAt likeCount replyCount viewerHasLiked viewerHasFavorited media { url } author { id handle displayName avatarUrl } }`
	result = `{ ... on Post ` + post + ` }`
	person = `{ id handle displayName viewerFollowState }`
)

// lists holds a first page of 20 of each list. HANDLE stands for the viewer's.
var lists = [][2]string{
	{"feed", `feed { edges { node ` + post + ` } }`},
	{"for_you_ranking", `feed(kind: FOR_YOU) { edges { node ` + post + ` } }`},
	{"for_you", `feed(kind: FOR_YOU) { edges { node ` + post + ` } }`},
	{"for_you_next", `feed(kind: FOR_YOU, after: "CURSOR") { edges { node ` + post + ` } }`},
	{"search", `searchPosts(query: "word7") { edges { highlights { start } node ` + post + ` } }`},
	{"search_chinese", `searchPosts(query: "数据库 word7") { edges { highlights { start } node ` + post + ` } }`},
	{"search_users", `searchUsers(query: "person123") { edges { node ` + person + ` } }`},
	{"inbox", `inbox { edges { node { kind excerpt actors ` + person + ` target ` + result + ` } } }`},
	{"favorites", `favorites { edges { node { savedAt post ` + result + ` } } }`},
	{"history", `history { edges { node { viewedAt post ` + result + ` } } }`},
	{"my_posts", `myPosts { edges { node ` + post + ` } }`},
	{"profile", `me { posts { edges { node ` + post + ` } } }`},
	{"followers", `me { followers { edges { node ` + person + ` } } }`},
	{"following", `me { following { edges { node ` + person + ` } } }`},
	{"community", `community(slug: "HANDLE") { posts { edges { node ` + post + ` } } }`},
	{"members", `community(slug: "HANDLE") { members { edges { role node ` + person + ` } } }`},
	{"replies", `post(id: "post_50200") { replies { edges { node ` + result + ` } } }`},
}

// BenchmarkLists alternates between a person with 500 of everything and one with 50,000.
func BenchmarkLists(b *testing.B) {
	app := apptest.Start(b)
	people := []*apptest.Person{app.SignUp("small"), app.SignUp("large")}
	app.CatchUp()
	app.StopWorkers()
	app.Exec(world)
	app.Wipe("mongo")
	app.Wipe("search")
	app.StartWorkers()
	app.CatchUp()
	redis, prefix := app.Redis()
	forget := func(pattern string) {
		for _, key := range redis.Keys(b.Context(), prefix+pattern).Val() {
			redis.Del(b.Context(), key)
		}
	}

	for _, list := range lists {
		b.Run(list[0], func(b *testing.B) {
			timings, queries := make([]timings, len(people)), make([]string, len(people))
			for i, p := range people {
				p.AwaitPool()
				cursor := p.Do(`{ feed(kind: FOR_YOU) { pageInfo { endCursor } } }`).Get("pageInfo.endCursor").Str
				queries[i] = strings.NewReplacer("HANDLE", p.Handle, "CURSOR", cursor).Replace("{" + list[1] + "}")
				require.Equal(b, 20, strings.Count(p.Do(queries[i]).Raw, `"node":`))
			}
			for b.Loop() {
				for i, p := range people {
					// Else the ranked feed would run dry, which no reader's does at this pace.
					if forget("shown:*"); list[0] == "for_you_ranking" {
						forget("ranking:*")
					}
					timings[i].measure(func() { p.Do(queries[i]) })
				}
			}
			for i, p := range people {
				timings[i].report(b, p.Handle)
			}
		})
	}
}

type timings []time.Duration

func (t *timings) measure(work func()) {
	start := time.Now()
	work()
	*t = append(*t, time.Since(start))
}

func (t timings) report(b *testing.B, name string) {
	slices.Sort(t)
	b.ReportMetric(0, "ns/op")
	for _, percentile := range []int{50, 95} {
		b.ReportMetric(t[len(t)*percentile/100].Seconds()*1000, fmt.Sprintf("%s-p%d-ms", name, percentile))
	}
}
