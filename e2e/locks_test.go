package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
)

func TestAFrozenWriterLosesItsLocks(t *testing.T) {
	app, ana := startWithAna(t)
	err := app.Stores().Main.Transact(t.Context(), func(tx pg.Conn) error {
		_, err := tx.Exec(t.Context(), `SELECT FROM users FOR UPDATE`)
		ana.Post("which waits for the lock")
		return err
	})
	require.True(t, fault.Is(err, fault.CodeUnavailable), err)
}

func TestWorkThatRunsAloneKeepsItsLockUntilItIsCutOff(t *testing.T) {
	app := apptest.Start(t)
	linked := app.Open(app.Settings)
	free := func(name string) bool {
		ran, err := app.Stores().Main.Exclusively(t.Context(), name, func() error { return nil })
		require.NoError(t, err)
		return ran
	}
	_, err := app.Stores().Main.Exclusively(t.Context(), "alive", func() error {
		_, err := linked.Main.Exclusively(t.Context(), "cut off", func() error {
			app.Freeze("postgres")
			defer app.Restore("postgres")
			require.False(t, free("cut off"))
			app.Eventually("the lock is free", func() bool { return free("cut off") })
			return nil
		})
		require.False(t, free("alive"))
		return err
	})
	require.NoError(t, err)
}

func TestAHeldEntityLockOnlyDefers(t *testing.T) {
	app, ana := startWithAna(t)
	redis, prefix := app.Redis()
	held := prefix + "lock:post_search_g1:1"
	require.NoError(t, redis.Set(t.Context(), held, "a dead worker", time.Hour).Err())

	post := ana.PostAs(1, "quince")
	app.CatchUp()
	require.Equal(t, []string{post}, ana.Find("quince"))
	require.Equal(t, []string{held}, redis.Keys(t.Context(), prefix+"lock:*").Val(), "workers release their own locks, and no other")
}

func TestAPostThatIsNarrowedWhileItIsListedHidesNoOther(t *testing.T) {
	app, ana := startWithAna(t)
	older := ana.Post("older")
	for range 6 { // which use up the first round
		ana.Post("mine", V{"visibility": "PRIVATE"})
	}
	narrowed := ana.Post("newer")
	// The list's query now waits for a lock after it has begun, and so before the gate.
	app.Exec(`ALTER FUNCTION groups_skipped RENAME TO unhindered;
		CREATE FUNCTION groups_skipped(bigint[], text[], bigint) RETURNS text[] LANGUAGE plpgsql
		AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(7, 7); RETURN unhindered($1, $2, $3); END'`)
	answer := make(chan apptest.Reply, 1)
	app.Holding(`SELECT pg_advisory_xact_lock(7, 7)`, func() {
		go func() {
			answer <- app.Anonymous().Try(`{ user(handle: "ana") { posts(first: 1) { edges { node { id } } } } }`)
		}()
		app.Eventually("the list waits", func() bool {
			return app.Number(`SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE datname = current_database() AND objid = 7 AND NOT granted`) > 0
		})
		ana.Edit(narrowed, V{"visibility": "FOLLOWERS"})
	})
	require.Equal(t, []string{older}, apptest.IDs((<-answer).Get("data.user.posts")))
}
