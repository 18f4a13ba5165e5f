package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"

	"github.com/samber/lo"

	"github.com/refract/refract/e2e/chaos/history"
)

// browse reads lists that need show nothing in particular. The judge sees their posts, their errors and their times.
func (p *person) browse(ctx context.Context) error {
	const nodes, people = `edges { node { ` + postFields + ` } }`, `(first: 5) { edges { node { handle } } }`
	type place struct{ field, posts string }
	thread := `post(id: "` + p.someThread() + `")`
	at := pick(p.random,
		place{`history(first: 10) { edges { node { post { ` + postFields + ` } } } }`, "edges.#.node.post"},
		place{thread + ` { replies(orderBy: MOST_LIKED, first: 10) { ` + nodes + ` } }`, "replies.edges.#.node"},
		place{thread + ` { quotes(first: 10) { ` + nodes + ` } }`, "quotes.edges.#.node"},
		place{field: thread + ` { likedBy` + people + ` repostedBy` + people + ` }`},
		place{field: `suggestedUsers` + people},
		place{field: `searchCommunities(query: "club") { edges { node { slug } } }`},
		place{field: `trendingHashtags { name }`},
	)
	a := p.ask(ctx, "{ "+at.field+" }", nil)
	if a.err == nil && at.posts != "" {
		p.saw(history.Read{Span: a.Span, Surface: history.Elsewhere, Posts: posts(a.Span, a.data.Get(at.posts).Array()...)})
	}
	return a.err
}

// tidy makes changes that alter nobody's audience.
func (p *person) tidy(ctx context.Context) error {
	return p.mutate(ctx, pick(p.random,
		`recordPostView(postId: "`+p.somePost()+`")`, `recordPostView(postId: "`+p.somePost()+`")`,
		fmt.Sprintf(`setPinned(postId: %q, pinned: %t)`, p.pinned.id, p.chance(50)),
		`createReport(subjectId: "`+p.someone().pinned.id+`", reason: SPAM)`,
	))
}

func (c *caller) mutate(ctx context.Context, field string) error {
	a := c.ask(ctx, "mutation { "+field+" { __typename } }", nil)
	return lo.Ternary(a.refused(), nil, a.err)
}

// dismissReports goes on after any failure, which the judge has seen.
func (w *world) dismissReports(ctx context.Context) error {
	admin := caller{world: w, token: w.adminToken}
	for _, id := range admin.ask(ctx, `{ reports { edges { node { id } } } }`, nil).data.Get("edges.#.node.id").Array() {
		_ = admin.mutate(ctx, `resolveReport(id: "`+id.Str+`", outcome: DISMISS)`)
	}
	return nil
}

// keepBooks closes a day that goes on getting bills, and reads and exports what finance would. It too goes on after any failure.
func (w *world) keepBooks(ctx context.Context) error {
	clerk, merchant := caller{world: w, token: w.clerk.token}, lo.Sample(w.merchants)
	day := fmt.Sprintf(`from: "2026-02-%02d", to: "2026-02-%02[1]d"`, 1+rand.IntN(28))
	_ = clerk.mutate(ctx, `closePeriod(merchantId: "`+merchant+`", `+day+`)`)
	clerk.ask(ctx, `{ merchant(id: "`+merchant+`") { balances { available { amount } } payouts { edges { cursor } } period(`+day+`) { status adjustments { count } } } }`, nil)
	if export := clerk.ask(ctx, `mutation { createBillExport(merchantId: "`+merchant+`") { url } }`, nil); export.err == nil {
		_, _ = fetch(lo.Must(http.NewRequestWithContext(ctx, http.MethodGet, export.data.Get("url").Str, nil)))
	}
	return nil
}
