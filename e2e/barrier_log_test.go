package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
)

const ageHorizon = `UPDATE fact_horizon SET saved_at = saved_at - interval '1 hour'`

func (f factBase) prune() {
	f.T.Helper()
	_, err := facts.Prune(f.T.Context(), f.Stores().Main)
	require.NoError(f.T, err)
}

// pruneLater is a run of the job after some minutes.
func (f factBase) pruneLater() {
	f.T.Helper()
	f.Exec(ageHorizon)
	f.prune()
}

func TestALateCommitIsNoticed(t *testing.T) {
	w := startWithWarmReader(t)
	w.Holding(`UPDATE posts SET visibility = 'PRIVATE'`, func() {
		require.True(t, w.ben.Sees(w.ana.Post("which began later and commits first")))
		require.True(t, w.ben.Sees(w.post))
	})
	require.False(t, w.ben.Sees(w.post))
}

func TestAServerThatIsBehindThePrunedLogForgets(t *testing.T) {
	w := startWithWarmReader(t)
	w.ben.At(w.URL).Unfollow(w.ana)
	w.Eventually("the change is pruned", func() bool {
		w.Exec(ageHorizon)
		w.RunNow("prune_fact_changes")
		return w.Number(`SELECT count(*) FROM fact_changes WHERE kind = 'TIE'`) == 0
	})
	require.False(t, w.ben.Sees(w.post))
}

func TestPruningSparesWhatAServerHasYetToRead(t *testing.T) {
	base := provideFacts(t)
	barrier := base.warmBarrier()
	base.Exec(`UPDATE users SET follower_count = 1`)
	base.prune()
	base.prune()
	require.True(t, base.remembers(barrier), "a server has minutes to read a change")

	base.Holding(unfollow, func() {
		for range 3 {
			base.Exec(`UPDATE users SET follower_count = follower_count + 1`)
			base.pruneLater()
			require.True(t, base.remembers(barrier), "a long transaction makes no round forget")
		}
		require.Equal(t, 3, base.Number(`SELECT count(*) FROM fact_changes`), "nor does it stop the pruning")
	})
	base.prune()
	require.False(t, readFacts(t, barrier, followerSees))
}

func TestAChangeThatTheLogDoesNotNameIsSeen(t *testing.T) {
	w := startWithWarmReader(t)
	w.StopWorkers()
	const (
		asReplica = `SET LOCAL session_replication_role = replica;`
		unlogged  = `DELETE FROM follows; DELETE FROM fact_changes;`
	)
	for name, change := range map[string]string{
		"after too many others": `INSERT INTO post_counts SELECT n, 0, 1, 0, 0 FROM generate_series(1, 5001) n;
			DELETE FROM post_counts; DELETE FROM follows`,
		"its table is truncated": `TRUNCATE follows`,
		"the log is truncated":   `DELETE FROM follows; TRUNCATE fact_changes`,
		"a replica's delete":     asReplica + `DELETE FROM follows`,
		"a replica's truncation": asReplica + `TRUNCATE follows`,
		"a new era begins":       unlogged + `CLUSTER restore_checks USING restore_checks_pkey`,
		"a dump has finished loading": unlogged + `ALTER TABLE restore_checks DROP CONSTRAINT dump_is_loaded,
			ADD CONSTRAINT dump_is_loaded FOREIGN KEY (name) REFERENCES restore_checks`,
	} {
		w.Run(name, func(t *testing.T) {
			w.Exec(change)
			require.False(t, w.ben.Sees(w.post))
		})
		w.follow()
	}
}

func TestOneStatementLogsABoundedNumberOfRows(t *testing.T) {
	base := provideFacts(t)
	const posts = 10_100
	likes := func(v *facts.View) (sum int) {
		for id := range int64(posts) {
			sum += v.PostCounts(id + 1).Likes
		}
		return sum
	}
	barrier := base.warmBarrier()
	require.Zero(t, readFacts(t, barrier, likes))
	base.Exec(`INSERT INTO post_counts SELECT n, 0, 1, 0, 0 FROM generate_series(1, $1) n`, posts)
	require.Less(t, base.Number(`SELECT count(*) FROM fact_changes`), posts)
	require.Equal(t, posts, readFacts(t, barrier, likes))
}

// A dump from a busier cluster brings transaction ids that this one has yet to reach.
func TestALogFromTheFutureDoesNoHarm(t *testing.T) {
	base := provideFacts(t)
	base.Exec(`INSERT INTO fact_changes (xid, kind) VALUES ('9000000000000', 'EVERYTHING');
		INSERT INTO fact_horizon VALUES ('of another cluster', '9000000000000:9000000000000:', '9000000000001:9000000000001:', now())`)
	barrier := base.warmBarrier()
	require.True(t, base.remembers(barrier))
	base.prune()
	require.True(t, base.remembers(barrier))
	require.Zero(t, base.Number(`SELECT count(*) FROM fact_changes WHERE kind = 'EVERYTHING'`))

	base.Exec(unfollow)
	base.pruneLater()
	require.False(t, readFacts(t, barrier, followerSees))
}

// Functions that hide PostgreSQL's own stand in for another server behind the same connections.
func TestAServerThatHasFallenBehindIsNotTrusted(t *testing.T) {
	base := provideFacts(t)
	base.Exec(`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = public, pg_catalog', current_database()); END $$;
		CREATE FUNCTION public.pg_is_in_recovery() RETURNS boolean RETURN false;
		CREATE FUNCTION public.pg_current_snapshot() RETURNS pg_snapshot STABLE RETURN pg_catalog.pg_current_snapshot()`)
	barrier := facts.NewBarrier(base.Open(base.Settings).Main, 1<<20)
	require.True(t, readFacts(t, barrier, followerSees))

	base.Exec(unfollow + `CREATE OR REPLACE FUNCTION public.pg_current_snapshot() RETURNS pg_snapshot STABLE RETURN '3:3:'::pg_snapshot`)
	require.False(t, readFacts(t, barrier, followerSees), "its transaction ids have fallen")

	base.Exec(`CREATE OR REPLACE FUNCTION public.pg_is_in_recovery() RETURNS boolean RETURN true`)
	_, err := facts.Read(t.Context(), barrier, followerSees)
	require.Equal(t, fault.ReadOnly, fault.OutageIn(err), "it is a standby")
}

func TestAChangePastDisabledTriggersIsFoundAndHealed(t *testing.T) {
	w := startWithWarmReader(t)
	w.Exec(`ALTER TABLE follows DISABLE TRIGGER USER; DELETE FROM follows`)
	w.Eventually("the post is hidden", func() bool { return !w.ben.Sees(w.post) })
}
