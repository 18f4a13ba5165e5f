package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/chaos/history"
)

const (
	postFields         = `... on Post { id text visibility version likeCount repostCount replyCount viewerHasLiked viewerHasReposted viewerHasFavorited author { isPrivate } }`
	notificationFields = `id kind isRead actorCount target { ... on Post { id } ... on UnavailablePost { postId } }`
	paging             = `first: $first, after: $after`
)

// list is a connection, wherever it is in its query.
type list struct {
	query     string
	variables object
	path      string
}

// newList takes a field in which %s stands for the paging arguments and then for the connection's selection.
func newList(variable, field, selection, of, path string) list {
	selection += ` pageInfo { hasNextPage endCursor }`
	return list{`query($first: Int, $after: String` + variable + `) { ` + fmt.Sprintf(field, paging, selection) + ` }`, object{"of": of}, path}
}

// extent is how far a list is walked.
type extent struct{ first, pages int }

var everything = extent{100, math.MaxInt}

func (p *person) firstPages() extent {
	return extent{pick(p.random, 5, 10, 20), pick(p.random, 1, 1, 2, 3)}
}

// walk stops at the first error, and otherwise reports whether it reached the end.
func (c *caller) walk(ctx context.Context, l list, far extent, visit func(history.Span, gjson.Result)) (all history.Span, whole bool, err error) {
	all.Begin, l.variables["first"], l.variables["after"] = c.world.now(), far.first, nil
	for n := 0; n < far.pages && !whole; n++ {
		a := c.ask(ctx, l.query, l.variables)
		if a.err != nil {
			all.End = a.End
			return all, false, a.err
		}
		page := a.data.Get(l.path)
		visit(a.Span, page)
		all.End, whole, l.variables["after"] = a.End, !page.Get("pageInfo.hasNextPage").Bool(), page.Get("pageInfo.endCursor").Str
	}
	return all, whole, nil
}

func (p *person) read(ctx context.Context) error {
	switch n := p.random.IntN(75); {
	case n < 22:
		return p.open(ctx, p.somePost())
	case n < 32:
		return p.readPosts(ctx, history.Feed, "", p.firstPages())
	case n < 33:
		return p.readPosts(ctx, history.Elsewhere, "", extent{10, 1})
	case n < 39:
		return p.readPosts(ctx, history.Profile, p.someone().handle, p.firstPages())
	case n < 44:
		return p.readPosts(ctx, history.Search, p.topic(), p.firstPages())
	case n < 45:
		return p.readPosts(ctx, history.Search, anchor, everything)
	case n < 48:
		return p.readPosts(ctx, history.Favorites, "", pick(p.random, p.firstPages(), extent{100, 1}))
	case n < 55:
		return p.checkInbox(ctx)
	case n < 59:
		_, err := p.readBills(ctx, pick(p.random, p.world.merchants...), p.firstPages())
		return err
	case n < 64:
		return p.readPosts(ctx, history.Thread, p.someThread(), p.firstPages())
	case n < 68:
		return p.readPosts(ctx, history.Community, p.someCommunity().slug, p.firstPages())
	case n < 70 || p.world.isOnRelease.Load():
		return p.readSummary(ctx, pick(p.random, p.world.merchants...), nil)
	default:
		return p.browse(ctx)
	}
}

func posts(at history.Span, nodes ...gjson.Result) (shown []history.Post) {
	for _, node := range nodes {
		if node.Get("id").Exists() {
			shown = append(shown, history.Post{
				Span: at, ID: node.Get("id").Str, Text: node.Get("text").Str, Audience: node.Get("visibility").Str, Version: int(node.Get("version").Int()),
				Likes: int(node.Get("likeCount").Int()), Liked: node.Get("viewerHasLiked").Bool(), Saved: node.Get("viewerHasFavorited").Bool(),
				Reposts: int(node.Get("repostCount").Int()), Reposted: node.Get("viewerHasReposted").Bool(),
				Replies: int(node.Get("replyCount").Int()), AuthorIsPrivate: node.Get("author.isPrivate").Bool(),
			})
		}
	}
	return shown
}

func (p *person) open(ctx context.Context, post string) error {
	a := p.ask(ctx, `query($id: ID!) { post(id: $id) { `+postFields+` quoted { `+postFields+` } } }`, object{"id": post})
	if a.err == nil {
		p.saw(history.Read{Span: a.Span, Surface: history.ByID, Of: post, Posts: posts(a.Span, a.data), Whole: true})
		p.saw(history.Read{Span: a.Span, Surface: history.Elsewhere, Posts: posts(a.Span, a.data.Get("quoted"))})
	}
	return a.err
}

func (p *person) saw(read history.Read) {
	read.Viewer = p.handle
	history.Add(p.world.history, &p.world.history.Reads, read)
}

// readPosts assumes that all matches are indexed if a search is read to its end.
func (p *person) readPosts(ctx context.Context, surface history.Surface, of string, far extent) (err error) {
	const edges = `edges { node { ` + postFields + ` } }`
	l, node := map[history.Surface]list{
		history.Feed:      newList("", `feed(%s) { %s }`, edges, of, "@this"),
		history.Elsewhere: newList("", `feed(kind: FOR_YOU, %s) { %s }`, edges, of, "@this"),
		history.Profile:   newList(", $of: String!", `user(handle: $of) { posts(%s) { %s } }`, edges, of, "posts"),
		history.Community: newList(", $of: String!", `community(slug: $of) { posts(%s) { %s } }`, edges, of, "posts"),
		history.Thread:    newList(", $of: ID!", `post(id: $of) { replies(%s) { %s } }`, edges, of, "replies"),
		history.Search:    newList(", $of: String!", `searchPosts(query: $of, orderBy: NEWEST, %s) { indexDelayed %s }`, edges, of, "@this"),
		history.Favorites: newList("", `favorites(%s) { %s }`, `edges { node { post { `+postFields+` } } }`, of, "@this"),
	}[surface], "edges.#.node"
	if surface == history.Favorites {
		node += ".post"
	}
	read := history.Read{Surface: surface, Of: of, Indexed: far == everything, Final: p.world.settled.Load()}
	read.Span, read.Whole, err = p.walk(ctx, l, far, func(at history.Span, page gjson.Result) {
		read.Posts, read.Absent = append(read.Posts, posts(at, page.Get(node).Array()...)...), !page.Exists()
		read.Delayed = read.Delayed || page.Get("indexDelayed").Bool()
	})
	if errors.Is(err, errRefused) {
		p.saw(history.Read{Span: read.Span, Surface: surface, Of: of, Forbidden: true})
	}
	if err != nil { // what it showed until then still counts
		read.Surface = history.Elsewhere
	}
	if p.saw(read); errors.Is(err, errRefused) {
		return nil
	}
	return err
}

func notification(node gjson.Result) history.Notification {
	return history.Notification{
		ID: node.Get("id").Str, Kind: node.Get("kind").Str, Target: cmp.Or(node.Get("target.id").Str, node.Get("target.postId").Str),
		Actors: int(node.Get("actorCount").Int()), IsRead: node.Get("isRead").Bool(),
	}
}

// loadInbox returns the first page's cursor for deltas, and the posts that the notifications lead to.
func (c *caller) loadInbox(ctx context.Context, far extent) (inbox history.Inbox, cursor string, targets []history.Post, err error) {
	l := newList("", `inbox(%s) { %s }`, `deltaCursor edges { node { `+notificationFields+` actors { handle } target { `+postFields+` } } }`, "", "@this")
	inbox.Span, _, err = c.walk(ctx, l, far, func(at history.Span, page gjson.Result) {
		cursor = cmp.Or(cursor, page.Get("deltaCursor").Str)
		for _, node := range page.Get("edges.#.node").Array() {
			inbox.Notifications, targets = append(inbox.Notifications, notification(node)), append(targets, posts(at, node.Get("target"))...)
			for _, actor := range node.Get("actors.#.handle").Array() {
				if inbox.Named = append(inbox.Named, actor.Str); node.Get("kind").Str == "FOLLOW_REQUEST" && !node.Get("isRead").Bool() {
					inbox.Asking = append(inbox.Asking, actor.Str)
				}
			}
		}
	})
	return inbox, cursor, targets, err
}

func (p *person) checkInbox(ctx context.Context) error {
	inbox, _, targets, err := p.loadInbox(ctx, extent{10, 1})
	if err != nil {
		return err
	}
	inbox.Viewer = p.handle
	history.Add(p.world.history, &p.world.history.Inboxes, inbox)
	p.saw(history.Read{Span: inbox.Span, Surface: history.Elsewhere, Notified: true, Posts: targets})
	if len(inbox.Notifications) == 0 || p.chance(50) {
		return nil
	}
	id := pick(p.random, inbox.Notifications...).ID
	return p.write(ctx, history.Fact{Kind: history.HasRead, A: id}, history.Yes, `markNotificationsRead(ids: [$id])`, id, "")
}

func (p *person) readBills(ctx context.Context, merchant string, far extent) (_ []history.Bill, err error) {
	l := newList(", $of: ID!", `merchant(id: $of) { bills(%s) { %s } }`, `partial edges { node { tradeId revision gross { amount currency } } }`, merchant, "bills")
	read := history.BillRead{Merchant: merchant, Final: far == everything}
	read.Span, _, err = p.walk(ctx, l, far, func(_ history.Span, page gjson.Result) {
		read.Partial = read.Partial || page.Get("partial").Bool()
		for _, node := range page.Get("edges.#.node").Array() {
			read.Bills = append(read.Bills, history.Bill{
				Trade: node.Get("tradeId").Str, Currency: node.Get("gross.currency").Str, Amount: node.Get("gross.amount").Str, Revision: int(node.Get("revision").Int()),
			})
		}
	})
	if err == nil {
		history.Add(p.world.history, &p.world.history.BillReads, read)
	}
	return read.Bills, err
}

func (p *person) readSummary(ctx context.Context, merchant string, listed []history.Bill) error {
	a := p.ask(ctx, `query($id: ID!) { merchant(id: $id) {
		billSummary(from: "2026-01-01", to: "2026-03-31", interval: MONTH) { partial rows { count gross { amount currency } } } } }`, object{"id": merchant})
	if a.err != nil {
		return a.err
	}
	summary := history.Summary{Span: a.Span, Merchant: merchant, Partial: a.data.Get("billSummary.partial").Bool(), Listed: listed}
	for _, row := range a.data.Get("billSummary.rows").Array() {
		summary.Totals = append(summary.Totals, history.Total{Currency: row.Get("gross.currency").Str, Count: int(row.Get("count").Int()), Amount: row.Get("gross.amount").Str})
	}
	history.Add(p.world.history, &p.world.history.Summaries, summary)
	return nil
}

// readEverything is for when nothing changes any more. Between them, the people search for every topic.
func (p *person) readEverything(ctx context.Context) (err error) {
	topic := fmt.Sprint("topic", slices.Index(p.world.people, p)%topics)
	for surface, of := range map[history.Surface]string{
		history.Feed: "", history.Profile: p.handle, history.Favorites: "", history.Search: topic, history.Community: p.someCommunity().slug, history.Thread: p.someThread(),
	} {
		err = cmp.Or(err, await(ctx, func() error { return p.readPosts(ctx, surface, of, everything) }))
	}
	return cmp.Or(err, p.checkPictures(ctx), await(ctx, func() error {
		inbox, cursor, _, err := p.loadInbox(ctx, everything)
		badge := p.ask(ctx, `{ inboxBadge { unreadCount } }`, nil)
		if err := cmp.Or(err, badge.err); err != nil {
			return err
		}
		if p.cursor.Load() != cursor {
			return fmt.Errorf("the subscription of %s does not catch up", p.handle)
		}
		inbox.Viewer, inbox.Unread, inbox.Final = p.handle, int(badge.data.Get("unreadCount").Int()), true
		history.Add(p.world.history, &p.world.history.Inboxes, inbox)
		return nil
	}))
}

func (p *person) readAllBills(ctx context.Context) (err error) {
	for _, merchant := range p.world.merchants {
		err = cmp.Or(err, await(ctx, func() error {
			listed, err := p.readBills(ctx, merchant, everything)
			if err != nil {
				return err
			}
			return p.readSummary(ctx, merchant, listed)
		}))
	}
	return err
}
