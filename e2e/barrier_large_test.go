package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/facts"
)

// A crowd fills one list of a viewer's relations. Its ids sort before those that the API gives out.
const insertCrowd = `INSERT INTO users (id, handle, display_name, bio, is_private) SELECT n, 'crowd' || n, 'P', '', false FROM generate_series(101, 10101) n;`

func TestAViewerWithVeryManyRelationsIsJudgedRightly(t *testing.T) {
	w := startWithWarmReader(t)
	ana, ben, cy := w.ana, w.ben, w.SignUp("cy").At(w.ben.URL)
	club := ana.CreateCommunity("club", true)
	ben.Join(club)
	ana.Appoint(club, ben, "MEMBER")
	inClub, public := ana.Post("in the club", V{"communityId": club, "visibility": "COMMUNITY"}), ana.Post("public")
	w.Exec(insertCrowd)
	w.Exec(`INSERT INTO follows (follower_id, followee_id, accepted_at) SELECT $1, id, now() FROM users WHERE subject IS NULL`, ben.Number())
	w.Exec(`INSERT INTO blocks (blocker_id, blocked_id) SELECT id, $1 FROM users WHERE subject IS NULL`, cy.Number())

	require.Equal(t, []string{public, inClub, w.post}, ben.Feed())
	require.True(t, ben.Sees(w.post))
	ben.At(w.URL).Unfollow(ana)
	require.False(t, ben.Sees(w.post))
	require.Equal(t, []string{inClub}, ben.Feed())
	ana.Expel(club, ben)
	require.False(t, ben.Sees(inClub))

	require.True(t, cy.Sees(public))
	ana.Block(cy)
	require.False(t, cy.Sees(public))
}

func TestALargeLoadHoldsUpNobodyAndInstallsNothingOutdated(t *testing.T) {
	base := provideFacts(t)
	base.Exec(insertCrowd + `INSERT INTO follows (follower_id, followee_id, accepted_at) SELECT 2, id, now() FROM users WHERE subject IS NULL`)
	follows := func(v *facts.View) bool { return slices.Contains(v.Sources(2).Followed, 1) }
	for name, read := range map[string]func(*facts.View) bool{
		"one large fact": follows,
		"many small facts": func(v *facts.View) bool {
			for id := range int64(2100) {
				v.Tie(101+id, 1)
			}
			return followerSees(v)
		},
	} {
		base.Run(name, func(t *testing.T) {
			base.Exec(followAgain)
			barrier := base.warmBarrier()
			var large func() bool
			base.stallRelations(func() { large = beginRead(base, barrier, read) }, func() {
				// This round reads the change, so no later one would evict an outdated fact.
				base.Exec(unfollow)
				require.EqualValues(t, 3, readFacts(t, barrier, func(v *facts.View) int64 { return v.HolderOf("p3") }))
			})
			large()
			require.False(t, readFacts(t, barrier, read))
		})
	}
}
