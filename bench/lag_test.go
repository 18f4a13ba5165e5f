package bench

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections/cards"
)

// sightings notes when each post was first seen somewhere.
type sightings struct {
	mu sync.Mutex
	at map[string]time.Time
}

func (s *sightings) note(post string, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.at == nil {
		s.at = map[string]time.Time{}
	}
	if _, known := s.at[post]; !known {
		s.at[post] = at
	}
}

func (s *sightings) all() map[string]time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.at)
}

func (s *sightings) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.at)
}

// lacks lists the posts that other has seen, and s has not.
func (s *sightings) lacks(other *sightings) []string {
	seen := s.all()
	return slices.DeleteFunc(slices.Collect(maps.Keys(other.all())), func(post string) bool { _, ok := seen[post]; return ok })
}

// lagAfter waits until all that was sent has been seen, or a watcher has failed.
func (c *scorecard) lagAfter(watching context.Context, sent, seen *sightings) (lags samples) {
	require.Eventually(c.b, func() bool { return watching.Err() != nil || len(seen.lacks(sent)) == 0 }, 2*time.Minute, 20*time.Millisecond, "some posts never show")
	require.NoError(c.b, context.Cause(watching))
	at := seen.all()
	for post, began := range sent.all() {
		lags.addTime(at[post].Sub(began))
	}
	return lags
}

// lag times posts from their requests to their effects, with 1,000 subscribers listening.
func (c *scorecard) lag() {
	ctx, stop := context.WithCancel(c.b.Context())
	watchers, ctx := errgroup.WithContext(ctx)
	marker, listeners := fmt.Sprint("probe", time.Now().Unix()), min(1000, c.people/4)
	writer := c.as(marker) // whom nobody has blocked or muted
	writer.do(`mutation($handle: String!) { createProfile(input: {handle: $handle, displayName: "Probe"}) { __typename } }`, object{"handle": marker})
	var probes, burst, delivered, carded, found sightings
	for n := range listeners {
		c.subscribe(ctx, watchers, c.people/2+n, &delivered)
	}
	mention := func(n int, word string, sent *sightings) error {
		_, text := c.nthPost(n)
		began := time.Now()
		reply, err := writer.send(createPost, object{"text": fmt.Sprintf("@%s %s %s", subject(c.people/2+n%listeners), word, text)})
		sent.note(gjson.GetBytes(reply, "data.createPost.post.id").Str, began)
		return err
	}
	poll := func(every time.Duration, look func() error) {
		watchers.Go(func() (err error) {
			for err == nil && loop.Pause(ctx, every) {
				err = look()
			}
			return err
		})
	}
	collection := c.stores.Mongo.Collection(docstore.Layout{Name: "post_cards", Shape: 1})
	poll(20*time.Millisecond, func() error {
		wanted := carded.lacks(&probes)
		if len(wanted) == 0 {
			return nil
		}
		stored, _, err := docstore.Get[*cards.Post](c.b.Context(), collection, wanted...)
		for _, card := range stored {
			carded.note(ident.Post.Format(card.ID), time.Now())
		}
		return err
	})
	poll(100*time.Millisecond, func() error { return searchFor(writer, marker, &probes, &found) })

	var rows [][]any
	report := func(load, effect string, sent, seen *sightings) {
		lags := c.lagAfter(ctx, sent, seen)
		rows = append(rows, []any{load, effect, lags.median(), lags.percentile(99), slices.Max(lags)})
	}
	for _, rate := range []float64{100, 200} {
		// Half of the writes are likes. Every fifth post mentions a subscriber, and is looked for in the cards and the index.
		span := c.span(30 * time.Second)
		writes := openLoopFor(c.b, span, rate, func(n int) error {
			switch {
			case n%2 == 1:
				return c.like(n)
			case n%10 == 0:
				return mention(n/10, marker, &probes)
			}
			return c.writePost(n)
		})
		load := fmt.Sprintf("%.0f a second", float64(len(writes))/span.Seconds())
		report(load, "the card is in MongoDB", &probes, &carded)
		report(load, "search finds it", &probes, &found)
		report(load, "the delta arrives", &probes, &delivered)
		probes.forget()
		c.awaitWorkers()
	}
	took := timed(func() {
		closedLoop(c.b, 16, upTo(listeners), func(n int) error { return mention(n, "", &burst) })
		report("one for each subscriber, flat out", "the delta arrives", &burst, &delivered)
	})
	table([]any{"Writes", "From a post's request until", "P50, ms", "P99, ms", "Slowest"}, rows...)
	say("All %d subscribers had theirs after %v, the writing included.", listeners, took.Round(time.Millisecond))
	stop()
	require.NoError(c.b, watchers.Wait())
	c.awaitWorkers()
}

// searchFor pages back as far as the oldest post that is still missing, since an index that catches up can bring in more than a page at once.
func searchFor(client caller, word string, sent, found *sightings) error {
	const query = `query($word: String!, $after: String) {
		searchPosts(query: $word, orderBy: NEWEST, first: 50, after: $after) { edges { node { id } } pageInfo { hasNextPage endCursor } } }`
	for variables := (object{"word": word}); ; {
		reply, err := client.send(query, variables)
		page, last := gjson.GetBytes(reply, "data.searchPosts"), ""
		for _, id := range page.Get("edges.#.node.id").Array() {
			last = id.Str
			found.note(last, time.Now())
		}
		missing, began := found.lacks(sent), sent.all()
		olderIsMissing := slices.ContainsFunc(missing, func(post string) bool { return began[post].Before(began[last]) })
		if err != nil || !olderIsMissing || !page.Get("pageInfo.hasNextPage").Bool() {
			return err
		}
		variables["after"] = page.Get("pageInfo.endCursor").Str
	}
}

// subscribe returns when the stream is live.
func (c *scorecard) subscribe(ctx context.Context, watchers *errgroup.Group, person int, delivered *sightings) {
	response, err := c.as(subject(person)).open(`subscription { inboxChanged { badge { unreadCount } notification { target { ... on Post { id } } } } }`, nil, "text/event-stream")
	require.NoError(c.b, err)
	context.AfterFunc(ctx, func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	next := func() (string, bool) {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return data, true
			}
		}
		return "", false
	}
	first, _ := next()
	require.Contains(c.b, first, "unreadCount")
	watchers.Go(func() error {
		for data, ok := next(); ok; data, ok = next() {
			delivered.note(gjson.Get(data, "data.inboxChanged.notification.target.id").Str, time.Now())
		}
		return nil
	})
}
