package e2e

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/store/pg"
)

func strangerSees(v *facts.View) bool { return v.Judge(3, 10).HiddenAs == "" }

func TestAReadJoinsNoRoundInFlight(t *testing.T) {
	base := provideFacts(t)
	barrier := base.warmBarrier()
	var early, late func() bool
	base.stallRelations(func() { early = beginRead(base, barrier, strangerSees) }, func() {
		base.Exec(unfollow)
		late = beginRead(base, barrier, followerSees)
	})
	require.False(t, early())
	require.False(t, late(), "it began after the commit")
}

func TestAnInvalidNameFailsNoRound(t *testing.T) {
	base := provideFacts(t)
	barrier := base.warmBarrier()
	var early, innocent func() bool
	var invalid func() []int64
	base.stallRelations(func() { early = beginRead(base, barrier, strangerSees) }, func() {
		invalid = beginRead(base, barrier, func(v *facts.View) []int64 {
			return []int64{v.HolderOf("p1\x00"), v.HolderOf("p1\xff"), v.Viewer("s1\x00"), v.HolderOf("p1")}
		})
		innocent = beginRead(base, barrier, followerSees)
	})
	require.False(t, early())
	require.True(t, innocent())
	require.Equal(t, []int64{0, 0, 0, 1}, invalid())
}

// An author removes a follower and then edits. The old follow beside the new post would show words that were never allowed.
func TestAVerdictComesFromOneSnapshot(t *testing.T) {
	base := provideFacts(t)
	follows := func(v *facts.View) bool { return v.Tie(2, 1).Follows }
	check := func(name string, run func(read func(*facts.View) bool) bool, afterEdit func()) {
		base.Run(name, func(t *testing.T) {
			version := int64(base.Number(`SELECT version FROM posts`))
			edit := sync.OnceFunc(func() {
				base.Exec(unfollow + `UPDATE posts SET version = version + 1`)
				afterEdit()
			})
			require.False(t, run(func(v *facts.View) (leaks bool) {
				isFollower := follows(v)
				if v.HasMissed() || v.Began().Snapshot == "" {
					return false
				}
				edit()
				post := v.Post(10)
				return isFollower && post != nil && post.Version > version
			}))
			require.Greater(t, base.Number(`SELECT version FROM posts`), int(version))
		})
		base.Exec(followAgain)
	}
	var barrier *facts.Barrier
	cold := func(read func(*facts.View) bool) bool { return readFacts(base.T, base.newBarrier(), read) }
	warm := func(read func(*facts.View) bool) bool {
		barrier = base.newBarrier()
		readFacts(base.T, barrier, follows)
		return readFacts(base.T, barrier, read)
	}
	check("the read loaded the follow", cold, func() {})
	check("the log is lost", cold, func() { base.Exec(`TRUNCATE fact_changes`) })
	check("another read loads the post", warm, func() {
		readFacts(base.T, barrier, func(v *facts.View) bool { return v.Post(10) != nil })
	})
	check("a writer reads in its transaction", func(read func(*facts.View) bool) (leaks bool) {
		require.NoError(base.T, base.Stores().Main.Transact(t.Context(), func(tx pg.Conn) (err error) {
			leaks, err = facts.Load(t.Context(), tx, read)
			return err
		}))
		return leaks
	}, func() {})
}

func TestAReadEnds(t *testing.T) {
	base := provideFacts(t)
	const endless = 50
	// countRuns commits a change after each run, but gives up, so that a read which would never end fails the test.
	countRuns := func(barrier *facts.Barrier, change string, read func(*facts.View) bool) (runs int) {
		require.True(base.T, readFacts(base.T, barrier, func(v *facts.View) bool {
			result := read(v)
			if runs++; runs < endless {
				base.Exec(change)
			}
			return result
		}))
		return runs
	}
	const nothing, edits = `SELECT`, `UPDATE posts SET version = version + 1; UPDATE users SET version = version + 1`
	withCounts := func(v *facts.View) bool {
		v.PostCounts(10)
		v.PersonCounts(1)
		return followerSees(v)
	}
	usual := countRuns(base.newBarrier(), nothing, withCounts)

	base.Run("with no room in memory", func(t *testing.T) {
		require.Equal(t, usual, countRuns(facts.NewBarrier(base.Stores().Main, 1), nothing, withCounts))
	})
	base.Run("as early while counts change", func(t *testing.T) {
		require.Equal(t, usual, countRuns(base.newBarrier(), `UPDATE users SET follower_count = follower_count + 1;
			INSERT INTO post_counts VALUES (10, 0, 1, 0, 0) ON CONFLICT (post_id, slot) DO UPDATE SET likes = post_counts.likes + 1`, withCounts))
	})
	base.Run("while its facts change", func(t *testing.T) {
		require.Less(t, countRuns(base.newBarrier(), edits, followerSees), endless)
	})
	base.Run("while each change leads to another fact", func(t *testing.T) {
		require.Less(t, countRuns(base.newBarrier(), edits, func(v *facts.View) bool {
			post := v.Post(10)
			return post != nil && v.HolderOf(fmt.Sprint("version", post.Version)) == 0
		}), endless)
	})
}

func TestMemoryNeverAnswersAlone(t *testing.T) {
	w := startWithWarmReader(t, apptest.Impatient)
	// For an anonymous reader of a public post, nothing but the round needs PostgreSQL.
	reader, query, post := w.Anonymous().At(w.ben.URL), `query($id: ID!) { post(id: $id) { text } }`, V{"id": w.ana.Post("guava")}
	w.StopWorkers()
	for _, fail := range []func(string){w.Freeze, w.Stop} {
		require.Contains(t, reader.AwaitAnswer(query, post).Raw, "guava")
		fail("postgres")
		reply := reader.Try(query, post)
		w.Restore("postgres")
		require.Equal(t, apptest.Unavailable, reply.Code())
		require.NotContains(t, reply.Raw, "guava")
	}
}
