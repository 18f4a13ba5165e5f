package apptest

import (
	"cmp"
	"sync"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/event"
)

// World is a little of everything, so that each surface has something to show.
type World struct {
	// Ana follows Ben, and owns the Shop.
	Ana, Ben *Person
	Post     string
	Shop     *Merchant
	Surfaces []Surface
}

// Surface is one screen, as Ana asks for it.
type Surface struct {
	Name, Query string
	// Content is the path of what must be the same whichever store answers, and Source the path that names that store.
	Content, Source string
	scopes          []auth.Scope
}

// Populate fills the deployment, and waits for the projections.
func (a *App) Populate() *World {
	a.T.Helper()
	w := &World{Ana: a.SignUp("ana"), Ben: a.SignUp("ben")}
	w.Ana.Follow(w.Ben)
	w.Post, w.Shop = w.Ben.Post("durian #fruit"), w.Ana.OpenShop("UTC")
	w.Ana.Like(w.Post)
	w.Ana.Save(w.Post)
	w.Ana.View(w.Post)
	w.Ben.Like(w.Ana.Reply(w.Post, "a durian reply"))
	w.Ana.Post("in the club", V{"communityId": w.Ana.CreateCommunity("club", false)})
	w.Ana.Delete(w.Ana.Post("a deleted durian"))
	a.Record(w.Shop.Bill("a"), w.Shop.Bill("b"))
	a.Send(event.TradeIngest, w.Shop.Bill("a", V{"gross": "2.00"}))
	a.CloseWindows()
	a.CatchUp()

	const posts, shop = ` { edges { node { text author { handle } } } `, `{ merchant(id: "merchant_1") { `
	post := `"` + w.Post + `"`
	w.Surfaces = []Surface{
		{Name: "feed", Query: `{ feed` + posts + `scan { source } } }`, Content: "edges", Source: "scan.source"},
		{Name: "for you", Query: `{ feed(kind: FOR_YOU) { scan { source } } }`, Source: "scan.source"},
		{Name: "thread", Query: `{ post(id: ` + post + `) { text likeCount replies { edges { node { ... on Post { text } } } } } }`},
		{Name: "profile", Query: `{ user(handle: "ben") { displayName posts` + posts + `} followers { edges { node { handle } } } } }`},
		{Name: "community", Query: `{ community(slug: "club") { posts` + posts + `} } }`},
		{Name: "post search", Query: `{ searchPosts(query: "durian", orderBy: NEWEST)` + posts + `} }`},
		{Name: "user search", Query: `{ searchUsers(query: "ben") { edges { node { handle } } } }`},
		{Name: "suggestions", Query: `{ suggestedUsers { __typename } }`},
		{Name: "community search", Query: `{ searchCommunities(query: "club") { edges { node { slug } } } }`},
		{Name: "inbox", Query: `{ inbox { edges { node { kind excerpt actors { handle } } } scan { source } } }`, Content: "edges", Source: "scan.source"},
		{Name: "badge", Query: `{ inboxBadge { unreadCount } }`},
		{Name: "favorites", Query: `{ favorites { edges { node { post { ... on Post { text } } } } scan { source } } }`, Content: "edges", Source: "scan.source"},
		{Name: "history", Query: `{ history { edges { node { post { ... on Post { text } } } } } }`},
		{Name: "content centre", Query: `{ myPosts` + posts + `} }`},
		{Name: "bills", Query: shop + `bills { edges { node { tradeId gross { amount } } } source partial } } }`, Content: "bills.edges", Source: "bills.[source,partial]"},
		{Name: "summary", Query: shop + `billSummary(from: "2026-05-01", to: "2026-05-01") { partial rows { count } } } }`},
		{Name: "reconciliation", Query: shop + `reconciliations { edges { node { status discrepancies { edges { node { kind } } } } } } } }`},
		{Name: "like", Query: `mutation { setLiked(postId: ` + post + `, liked: true) { post { likeCount } } }`},
		{Name: "record", scopes: []auth.Scope{auth.BillsWrite}, Query: `mutation { recordBills(bills: {merchantId: "merchant_1", tradeId: "a", revision: 0,
			kind: PAYMENT, status: PENDING, gross: "1", currency: "USD", tradeTime: "2026-05-01T12:00:00Z"}) { results { outcome } } }`},
	}
	return w
}

// Answer is what a surface gave.
type Answer struct {
	// Content is UNAVAILABLE for a retryable failure, and the reply itself for any other.
	Content, Source string
}

const Unavailable = "UNAVAILABLE"

// Ask sends a surface's query to a server.
func (w *World) Ask(server string, s Surface) Answer {
	caller := w.Ana.app.Caller("ana", s.scopes...)
	caller.URL = server
	reply := caller.Try(s.Query)
	data := reply.Get("data.*")
	switch {
	case reply.Get("errors.0.extensions.[code,retryable]").Raw == `["UNAVAILABLE",true]`, data.Get("results.0.outcome").Str == Unavailable:
		return Answer{Content: Unavailable}
	case reply.Code() != "":
		return Answer{Content: reply.Raw}
	}
	return Answer{data.Get(cmp.Or(s.Content, "@this")).Raw, data.Get(s.Source).String()}
}

// AskAll asks for every surface at once.
func (w *World) AskAll(server string) map[string]Answer {
	answers := make([]Answer, len(w.Surfaces))
	var asking sync.WaitGroup
	for i, s := range w.Surfaces {
		asking.Go(func() { answers[i] = w.Ask(server, s) })
	}
	asking.Wait()
	byName := map[string]Answer{}
	for i, s := range w.Surfaces {
		byName[s.Name] = answers[i]
	}
	return byName
}
