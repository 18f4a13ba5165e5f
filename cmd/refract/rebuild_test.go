package main

import (
	"maps"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// Guarantee P6.
func TestEverythingDerivedComesBack(t *testing.T) {
	deployment := apptest.Start(t)
	world, variables := deployment.Populate(), deployment.Environment()
	before := world.AskAll(deployment.URL)

	// The broker loses a like that it had acknowledged, before anyone has read it.
	deployment.StopWorkers()
	world.Ana.Like(world.Ben.Post("unheard of"))
	deployment.Exec(`UPDATE outbox SET sent_at = now() WHERE sent_at IS NULL`)
	for _, store := range []string{"mongo", "search", "redis", "kafka"} {
		deployment.Wipe(store)
	}
	deployment.StartWorkers()
	require.Contains(t, succeed(t, variables, "rebuild", "all"), "post_search is rebuilt: post_search_g2 is in use.")
	require.Contains(t, succeed(t, variables, "prune", "post_search"), "post_search is pruned of post_search_g1.")
	deployment.CatchUp()
	require.Equal(t, 4, world.Ben.Unread(), "a follow, a reply and two likes")
	world.Ben.Delete(world.Ana.Feed()[0])

	server := deployment.Serve()
	deployment.Eventually("the answers are the same", func() bool { return maps.Equal(before, world.AskAll(server)) })
	succeed(t, variables, "audit")
}

func TestAKilledRebuildResumes(t *testing.T) {
	deployment := apptest.Start(t)
	variables := deployment.Environment()
	deployment.SignUp("ana")
	deployment.CatchUp()
	deployment.InsertPosts(1100)

	slow := launch(t, variables, "rebuild", "post_cards", "--rate", "1")
	filled := func() int { return deployment.Number(`SELECT max(filled) FROM generations`) }
	deployment.Eventually("the first slice is in", func() bool { return filled() > 0 })
	expectRefusal(t, launch(t, variables, "prune", "post_cards").wait(t), exitFailed, "another process is rebuilding")
	slow.end(t, syscall.SIGKILL)
	require.Equal(t, 500, filled(), "the rate held it back")
	awaitRelease(deployment, "change post_cards")

	resumed := launch(t, variables, "rebuild", "post_cards").wait(t)
	require.Equal(t, "post_cards is rebuilt: post_cards_g2 is in use.\n", resumed.stdout, resumed.stderr)
	require.Contains(t, resumed.stderr, "Backfilling post_cards_g2… 500\n")
	require.Equal(t, 1100, filled())
	require.Equal(t, "post_cards is rolled back: post_cards_g1 is in use.", succeed(t, variables, "rollback", "post_cards"))
	expectRefusal(t, launch(t, variables, "rebuild", "cards").wait(t), exitFailed, `no projection "cards", only post_cards, user_cards`)
}

func TestAnAbandonedRebuildThatIsWipedHoldsNothingUp(t *testing.T) {
	deployment := apptest.Start(t)
	ana := deployment.SignUp("ana")
	deployment.CatchUp()
	deployment.InsertPosts(600)
	slow := launch(t, deployment.Environment(), "rebuild", "post_search", "--rate", "1")
	deployment.Eventually("the first slice is in", func() bool { return deployment.Number(`SELECT max(filled) FROM generations`) > 0 })
	slow.end(t, syscall.SIGKILL)

	deployment.Wipe("search")
	ana.Post("quince")
	ana.UpdateProfile(apptest.V{"isPrivate": true}) // which sweeps her posts, in every generation
	deployment.Eventually("the sweep ends, and the generation goes", func() bool {
		return deployment.Number(`SELECT (SELECT count(*) FROM sweeps) + count(*) FROM generations WHERE state IN ('BUILDING', 'RETIRED')`) == 0
	})
	deployment.CatchUp()
	require.Len(t, ana.Find("quince"), 1)
}
