package e2e

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/facts"
)

// warmReader is a deployment where ana writes on one server, and her follower ben reads on another, which has his facts in memory.
type warmReader struct {
	*apptest.App
	ana, ben *apptest.Person
	// post is for ana's followers.
	post string
}

func startWithWarmReader(t *testing.T, options ...apptest.Option) warmReader {
	app := apptest.Start(t)
	ana := app.SignUp("ana")
	w := warmReader{app, ana, app.SignUp("ben").At(app.Serve(options...)), ana.Post("quince", V{"visibility": "FOLLOWERS"})}
	w.follow()
	return w
}

func (w warmReader) follow() {
	w.T.Helper()
	w.ben.At(w.URL).Follow(w.ana)
	require.True(w.T, w.ben.Sees(w.post))
}

// factBase is a database with no server on it, for tests that must act between two steps of one read.
// Person 2 follows person 1, whose post 10 is for followers.
type factBase struct{ *apptest.App }

func provideFacts(t *testing.T) factBase {
	base := factBase{apptest.Provide(t, apptest.Migrated)}
	base.Exec(`
		INSERT INTO users (id, subject, handle, display_name, bio, is_private) SELECT n, 's' || n, 'p' || n, 'P', '', false FROM generate_series(1, 3) n;
		INSERT INTO posts (id, author_id, status, visibility, published_at, text, media, mentions, hashtags)
			VALUES (10, 1, 'PUBLISHED', 'FOLLOWERS', now(), '', '[]', '[]', '{}');` + followAgain)
	return base
}

const (
	followAgain = `INSERT INTO follows (follower_id, followee_id, accepted_at) VALUES (2, 1, now()) ON CONFLICT DO NOTHING;`
	unfollow    = `DELETE FROM follows WHERE follower_id = 2 AND followee_id = 1;`
)

func followerSees(v *facts.View) bool { return v.Judge(2, 10).HiddenAs == "" }

// newBarrier is one more server's, with empty memory.
func (f factBase) newBarrier() *facts.Barrier { return facts.NewBarrier(f.Stores().Main, 64<<20) }

func (f factBase) warmBarrier() *facts.Barrier {
	f.T.Helper()
	barrier := f.newBarrier()
	require.True(f.T, readFacts(f.T, barrier, followerSees))
	return barrier
}

// remembers says whether followerSees, which the barrier has answered before, needs nothing loaded after one more round.
func (f factBase) remembers(barrier *facts.Barrier) bool {
	f.T.Helper()
	hasMissed := false
	readFacts(f.T, barrier, func(v *facts.View) bool {
		followerSees(v)
		hasMissed = hasMissed || v.HasMissed()
		return true
	})
	return !hasMissed
}

func readFacts[T any](t testing.TB, barrier *facts.Barrier, read func(*facts.View) T) T {
	t.Helper()
	result, err := facts.Read(t.Context(), barrier, read)
	require.NoError(t, err)
	return result
}

// beginRead returns once a read has begun on another goroutine.
func beginRead[T any](f factBase, barrier *facts.Barrier, read func(*facts.View) T) (await func() T) {
	var result T
	var hasBegun atomic.Bool
	t, done := f.T, make(chan error, 1)
	go func() {
		var err error
		result, err = facts.Read(t.Context(), barrier, func(v *facts.View) T {
			defer hasBegun.Store(true)
			return read(v)
		})
		done <- err
	}()
	f.Eventually("the read has begun", hasBegun.Load)
	return func() T {
		t.Helper()
		require.NoError(t, <-done)
		return result
	}
}

// stallRelations makes every load of someone's relations wait, from when begin has caused one until meanwhile has returned.
// A lock on the table would stop a statement while it is prepared, which is before it has its snapshot.
func (f factBase) stallRelations(begin, meanwhile func()) {
	f.T.Helper()
	f.Exec(`ALTER TABLE mutes RENAME TO real_mutes;
		CREATE VIEW mutes AS SELECT * FROM real_mutes WHERE (SELECT pg_advisory_xact_lock_shared(1)::text) = ''`)
	f.Holding(`SELECT pg_advisory_xact_lock(1)`, func() {
		begin()
		f.Eventually("a load is stalled", func() bool {
			return f.Number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`) > 0
		})
		meanwhile()
	})
	f.Exec(`DROP VIEW mutes; ALTER TABLE real_mutes RENAME TO mutes`)
}
