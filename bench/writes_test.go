package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/migrations"
)

const createPost = `mutation($text: String!) { createPost(input: {text: $text}) { post { id } } }`

// nthPost is written as the data set's are, by someone who is neither private nor suspended.
func (w *site) nthPost(n int) (author int, text string) {
	random := rand.New(rand.NewPCG(uint64(n), 2))
	for range 32 {
		text += fmt.Sprintf("w%.0f ", 20000*math.Pow(random.Float64(), 3))
	}
	author = 1 + int(0.85*float64(w.people)*math.Pow(random.Float64(), 3))
	if author%20 == 19 || author%200 == 50 {
		author--
	}
	return author, fmt.Sprintf("%s数据库设计 #topic%d", text, n%50)
}

func (w *site) loadNewest() {
	var ids []int64
	require.NoError(w.b, w.stores.Main.QueryRow(w.b.Context(), "SELECT ARRAY(SELECT id FROM posts ORDER BY published_at DESC LIMIT $1)", len(w.newest)).Scan(&ids))
	count := w.number("SELECT count(*) FROM posts")
	w.written.Store(int64(count))
	for age, id := range ids {
		w.newest[(count-age)%len(w.newest)].Store(id)
	}
}

func (w *site) writePost(int) error {
	n := int(w.written.Add(1))
	author, text := w.nthPost(n)
	reply, err := w.as(subject(author)).send(createPost, object{"text": text})
	if err == nil {
		w.newest[n%len(w.newest)].Store(ident.Post.Parse(gjson.GetBytes(reply, "data.createPost.post.id").Str))
	}
	return err
}

// like has a reader like one of the newest thousand posts. A post that is hidden from them is not an error.
func (w *site) like(n int) error {
	random := rand.New(rand.NewPCG(uint64(n), uint64(w.written.Load())))
	err := w.as(subject(w.people/2+random.IntN(w.people/4))).
		try(`mutation($id: ID!) { setLiked(postId: $id, liked: true) { __typename } }`, object{"id": ident.Post.Format(w.newest[random.IntN(len(w.newest))].Load())})
	if err != nil && strings.Contains(err.Error(), `"NOT_FOUND"`) {
		return nil
	}
	return err
}

// postWrites alternates createPost with commits of a post and an event to copies of the two tables, which no worker reads.
func (c *scorecard) postWrites() {
	const clients = 16
	c.exec("postgres", `DROP TABLE IF EXISTS plain_posts, plain_outbox;
		CREATE TABLE plain_posts (LIKE posts INCLUDING ALL); CREATE TABLE plain_outbox (LIKE outbox INCLUDING ALL)`)
	var ours, plain, sustained, cpu samples
	for range 5 {
		var count float64
		var writing, whole time.Duration
		used := cpuDuring(c.b, c.roles(), func() {
			writing = timed(func() { count = float64(closedLoop(c.b, clients, lasting(c.span(4*time.Second)), c.writePost)) })
			whole = writing + timed(c.awaitWorkers)
		})
		ours.add(count / writing.Seconds())
		sustained.add(count / whole.Seconds())
		cpu.add(sum(used) * 1e6 / count)
		say("µs for a post: %s", listed(scaled(used, 1e6/count)))
		writing = timed(func() { count = float64(closedLoop(c.b, clients, lasting(c.span(2*time.Second)), c.plainPost)) })
		plain.add(count / writing.Seconds())
	}
	say("")
	table([]any{"Posts", "Median (range)"}, []any{"`createPost`, a second", ours}, []any{"plain commits, a second", plain},
		[]any{"through to every projection, a second", sustained}, []any{"CPU for each of those, µs", cpu})
	c.score("post_write", ours.over(plain))
	c.profile("posts", c.serve, func(span time.Duration) { closedLoop(c.b, clients, lasting(span), c.writePost) })
	c.awaitWorkers()
}

func sum(parts map[string]float64) (total float64) {
	for _, part := range parts {
		total += part
	}
	return total
}

func (w *site) plainPost(n int) error {
	author, text := w.nthPost(n)
	ctx := w.b.Context()
	return pgx.BeginFunc(ctx, w.stores.Main.Pool(), func(tx pgx.Tx) error {
		var id int64
		err := tx.QueryRow(ctx, `INSERT INTO plain_posts (author_id, status, visibility, text, media, mentions, hashtags, published_at)
			VALUES ($1, 'PUBLISHED', 'PUBLIC', $2, '[]', '[]', '{}', now()) RETURNING id`, author, text).Scan(&id)
		if err == nil {
			_, err = tx.Exec(ctx, `INSERT INTO plain_outbox (topic, aggregate_id, envelope, level) VALUES ('posts', $1, '{}', $2)`, fmt.Sprint(id), migrations.Level)
		}
		return err
	})
}
