package bench

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

//go:embed world.sql
var world string

//go:embed crowd.sql
var crowd string

const (
	result      = `{ ... on Post ` + post + ` }`
	firstRanked = `{ feed(kind: FOR_YOU) { pageInfo { endCursor } } }`
	person      = `{ id handle displayName viewerFollowState }`
)

// lists holds a first page of 20 of each list. Words in capitals are placeholders for values from the data set.
var lists = [][2]string{
	{"feed", `feed { edges { node ` + post + ` } }`},
	{"for_you_ranking", `feed(kind: FOR_YOU) { edges { node ` + post + ` } }`},
	{"for_you", `feed(kind: FOR_YOU) { edges { node ` + post + ` } }`},
	{"for_you_next", `feed(kind: FOR_YOU, after: "CURSOR") { edges { node ` + post + ` } }`},
	{"search", `searchPosts(query: "word7") { edges { highlights { start } node ` + post + ` } }`},
	{"search_chinese", `searchPosts(query: "数据库 word7") { edges { highlights { start } node ` + post + ` } }`},
	{"search_users", `searchUsers(query: "person123") { edges { node ` + person + ` } }`},
	{"suggested_users", `suggestedUsers { edges { node ` + person + ` } }`},
	{"inbox", `inbox { edges { node { kind excerpt actors ` + person + ` target ` + result + ` } } }`},
	{"favorites", `favorites { edges { node { savedAt post ` + result + ` } } }`},
	{"history", `history { edges { node { viewedAt post ` + result + ` } } }`},
	{"my_posts", `myPosts { edges { node ` + post + ` } }`},
	{"profile", `me { posts { edges { node ` + post + ` } } }`},
	{"followers", `me { followers { edges { node ` + person + ` } } }`},
	{"following", `me { following { edges { node ` + person + ` } } }`},
	{"community", `community(slug: "CLUB") { posts { edges { node ` + post + ` } } }`},
	{"members", `community(slug: "CLUB") { members { edges { role node ` + person + ` } } }`},
	{"replies", `post(id: "THREAD") { replies { edges { node ` + result + ` } } }`},
}

// sizedLists need people and posts that only BenchmarkLists has. OWN is a post with 500 of everything, or with 50,000.
var sizedLists = [][2]string{
	{"liked_by", `post(id: "OWN") { likedBy { edges { node ` + person + ` } } }`},
	{"reposted_by", `post(id: "OWN") { repostedBy { edges { node ` + person + ` } } }`},
	{"quotes", `post(id: "OWN") { quotes { edges { node ` + post + ` } } }`},
	{"replies_newest", `post(id: "OWN") { replies(orderBy: NEWEST) { edges { node ` + result + ` } } }`},
	{"replies_most_liked", `post(id: "OWN") { replies(orderBy: MOST_LIKED) { edges { node ` + result + ` } } }`},
	{"reposts", `me { reposts { edges { node ` + post + ` } } }`},
}

// BenchmarkLists alternates between a person with 500 of everything and one with 50,000.
func BenchmarkLists(b *testing.B) {
	app := apptest.Start(b)
	people := []*apptest.Person{
		{Client: app.Caller("small"), ID: "user_1", Handle: "small"}, {Client: app.Caller("large"), ID: "user_2", Handle: "large"},
	}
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

	for _, list := range slices.Concat(lists, sizedLists) {
		b.Run(list[0], func(b *testing.B) {
			timings, queries := make([]samples, len(people)), make([]string, len(people))
			for i, p := range people {
				cursor := p.Do(firstRanked).Get("pageInfo.endCursor").Str
				queries[i] = strings.NewReplacer("CLUB", p.Handle, "THREAD", "post_50200", "OWN", fmt.Sprint("post_", 50001+i), "CURSOR", cursor).Replace("{" + list[1] + "}")
				require.Equal(b, 20, strings.Count(p.Do(queries[i]).Raw, `"node":`))
			}
			for b.Loop() {
				for i, p := range people {
					// Else the ranked feed would run out of unseen posts, which no reader's does at this pace.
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

// lists times each list's first page, one request at a time, each as another reader. The three FOR_YOU rows are
// a page that has to rank, one from that ranking, and a later page.
func (c *scorecard) lists() {
	rows, err := c.stores.Main.Query(c.b.Context(), "SELECT person FROM bench_viewers WHERE kind = '100' AND reads ORDER BY person LIMIT 200")
	require.NoError(c.b, err)
	people, err := pgx.CollectRows(rows, pgx.RowTo[int])
	require.NoError(c.b, err)
	var results [][]any
	for _, list := range lists[1:] {
		queries := xslices.Map(people, func(person int) string {
			query := strings.NewReplacer("CLUB", fmt.Sprint("club", 1+person%(c.people/100)), "THREAD", fmt.Sprint("post_", 1+100*(person%30))).Replace(list[1])
			if before, after, paged := strings.Cut(query, "CURSOR"); paged {
				query = before + c.as(subject(person)).do(firstRanked, nil).Get("pageInfo.endCursor").Str + after
			}
			return "{" + query + "}"
		})
		var took samples
		used := cpuDuring(c.b, c.roles(), func() {
			for i, person := range people {
				took.measure(func() { c.as(subject(person)).do(queries[i], nil) })
			}
		})
		results = append(results, []any{list[0], took.median(), took.percentile(99), lo.Sum(lo.Values(used)) * 1e6 / float64(len(people)), used["postgres"] * 1e6 / float64(len(people))})
	}
	table([]any{"List", "P50, ms", "P99, ms", "CPU, µs", "of it PostgreSQL"}, results...)
}

// BenchmarkDiscovery times what reads a whole site, on one of a size and then on one of ten times that.
func BenchmarkDiscovery(b *testing.B) {
	for _, people := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(people), func(b *testing.B) {
			app := apptest.Start(b)
			app.CatchUp()
			app.StopWorkers()
			app.Exec(strings.ReplaceAll(crowd, "PEOPLE", fmt.Sprint(people)))
			app.Wipe("mongo")
			app.Wipe("search")
			app.StartWorkers()
			app.CatchUp()
			redis, prefix := app.Redis()
			queries, timings := map[string]string{
				"suggested":   `{ suggestedUsers { edges { node ` + person + ` } } }`,
				"trending":    `{ trendingHashtags { name } }`,
				"completion":  `{ trendingHashtags(prefix: "topic") { name } }`,
				"communities": `{ searchCommunities { edges { node { slug } } } }`,
				"club_search": `{ searchCommunities(query: "club") { edges { node { slug } } } }`,
			}, map[string]samples{}
			for reader := app.Caller("person1"); b.Loop(); {
				redis.Del(b.Context(), redis.Keys(b.Context(), prefix+"sample:*").Val()...)
				for name, query := range queries {
					took := timings[name]
					took.measure(func() { require.Greater(b, len(reader.Do(query).Raw), 100) })
					timings[name] = took
				}
			}
			for name, took := range timings {
				took.report(b, name)
			}
		})
	}
}
