package bench

import (
	"cmp"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const (
	card      = `text publishedAt likeCount replyCount viewerHasLiked viewerHasFavorited media { kind url }`
	author    = `handle displayName avatarUrl`
	post      = `{ id ` + card + ` author { id ` + author + ` } }`
	feedQuery = `query($after: String) { feed(after: $after) { edges { node ` + post + ` } pageInfo { hasNextPage endCursor } } }`
	peerQuery = `query($viewer: Int!, $plan: String!, $after: String) {
		feedList(viewer: $viewer, plan: $plan, after: $after) { cursor id: rowId ` + card + ` author { id: rowId ` + author + ` } } }`

	mostPagesOfAVisit = 5
	// One write arrives for every pagesPerWrite pages, and one write in writesPerPost is a post. The rest are likes.
	pagesPerWrite, writesPerPost = 20, 6
)

// viewerKinds says how many accounts a viewer follows. Everyone is also in one community.
var viewerKinds = []string{"100", "1,000", "5,000", "1,000 quiet", "0"}

type viewer struct {
	Person int
	Kind   string
}

// everyone lists all people who are not suspended, in a seeded random order.
func (w *site) everyone() []viewer {
	rows, err := w.stores.Main.Query(w.b.Context(),
		"SELECT u.id, coalesce(v.kind, '0') FROM users u LEFT JOIN bench_viewers v ON v.person = u.id WHERE u.status = 'ACTIVE' AND u.id <= $1 ORDER BY u.id", w.people)
	require.NoError(w.b, err)
	viewers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[viewer])
	require.NoError(w.b, err)
	rand.New(rand.NewPCG(1, 17)).Shuffle(len(viewers), func(i, j int) { viewers[i], viewers[j] = viewers[j], viewers[i] })
	return viewers
}

// pager reads one page of a viewer's feed, and returns the reply and the cursor of the next page. That is empty at the end.
type pager func(who viewer, after *string) (reply []byte, next string, err error)

// refractPager sends each request to the next server in turn.
func (w *site) refractPager(servers ...*child) pager {
	var turn atomic.Int64
	return func(who viewer, after *string) ([]byte, string, error) {
		client := w.as(subject(who.Person))
		client.url = servers[int(turn.Add(1))%len(servers)].url
		reply, err := client.send(feedQuery, object{"after": after})
		if info := gjson.GetBytes(reply, "data.feed.pageInfo"); info.Get("hasNextPage").Bool() {
			return reply, info.Get("endCursor").Str, err
		}
		return reply, "", err
	}
}

// peerPager uses the plan that is cheapest for each viewer's kind.
func peerPager(peer caller, plans map[string]string) pager {
	return func(who viewer, after *string) ([]byte, string, error) {
		reply, err := peer.send(peerQuery, object{"viewer": who.Person, "plan": plans[who.Kind], "after": after})
		return reply, gjson.GetBytes(reply, "data.feedList.19.cursor").Str, err
	}
}

// visit is one viewer who reads some pages in a row.
type visit struct {
	viewer
	pagesLeft int
	after     *string
}

// traffic is a stream of visits, with the writes that go with them. Nobody comes back until everyone has been.
type traffic struct {
	*site
	read      pager
	viewers   []viewer
	mostPages int

	mu           sync.Mutex
	begun, pages int
	open         []visit
}

// next continues a visit whose last page has arrived, or else begins one.
func (t *traffic) next() (v visit, page int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pages++; len(t.open) > 0 {
		v, t.open = t.open[0], t.open[1:]
		return v, t.pages
	}
	t.begun++
	return visit{viewer: t.viewers[t.begun%len(t.viewers)], pagesLeft: 1 + t.begun%cmp.Or(t.mostPages, mostPagesOfAVisit)}, t.pages
}

// page reads one page, and returns the write that is due after it, if any.
func (t *traffic) page() (write func() error, err error) {
	v, page := t.next()
	_, next, err := t.read(v.viewer, v.after)
	if v.pagesLeft--; v.pagesLeft > 0 && next != "" {
		v.after = &next
		t.mu.Lock()
		t.open = append(t.open, v)
		t.mu.Unlock()
	}
	switch {
	case page%(pagesPerWrite*writesPerPost) == 0:
		write = func() error { return t.writePost(page) }
	case page%pagesPerWrite == 0:
		write = func() error { return t.like(page) }
	}
	return write, err
}

// pageAndWrite is the request of a closed loop.
func (t *traffic) pageAndWrite(int) error {
	write, err := t.page()
	if err != nil || write == nil {
		return err
	}
	return write()
}
