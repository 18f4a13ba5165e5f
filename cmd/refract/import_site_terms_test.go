package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

const privateClub = `{"type": "community", "key": "club", "slug": "club", "name": "Club", "owner": "ana", "isPrivate": true}`

func TestALineThatDisagreesWithAnEarlierImportIsBadAndSoIsWhatRefersToIt(t *testing.T) {
	site := newOldSite(t)
	site.imported(site.lines(someone("ana"), someone("ben"), privateClub, written("root", "ana", 2019), tie("follow", "ben", "target", "ana")))
	for _, lines := range [][]string{
		{strings.Replace(someone("stranger"), `"stranger"`, `"ana"`, 1), written("diary", "ana", 2020, `"visibility": "PRIVATE"`)},
		{someone("ana", `"isPrivate": true`), written("guarded", "ana", 2020)},
		{strings.Replace(privateClub, `"slug": "club"`, `"slug": "other"`, 1), tie("member", "ben", "community", "club")},
		{strings.Replace(privateClub, `"owner": "ana"`, `"owner": "ben"`, 1), written("inside", "ana", 2020, `"community": "club"`)},
		{written("root", "ana", 2019, `"visibility": "FOLLOWERS"`), written("answer", "ben", 2020, `"parent": "root"`)},
		{written("root", "ben", 2019), tie("like", "ana", "post", "root")},
		{tie("follow", "ben", "target", "ana", `"isPending": true`)},
	} {
		for _, flag := range []string{"--dry-run", "--skip-bad-lines"} {
			got := site.start(site.lines(lines...), flag).wait(t)
			require.Contains(t, got.stderr, "site.ndjson:1: it was imported before with another", lines)
			require.EqualValues(t, len(lines), gjson.Get(got.stdout, "badLines").Int(), lines)
		}
	}
	require.Equal(t, 1, site.Number(`SELECT count(*) FROM posts`))
	require.Equal(t, []string{"person 0 1", "post 0 1"}, site.imported(site.lines(someone("ana", `"bio": "new"`), written("root", "ana", 2019, `"visibility": "public"`))))
}

func TestNothingNewGoesUnderAKeyThatIsInDoubt(t *testing.T) {
	site := newOldSite(t)
	reply := func(key, parent string) string { return written(key, "ben", 2021, `"parent": "`+parent+`"`) }
	answer, deeper := reply("answer", "root"), reply("deeper", "answer")
	site.imported(site.lines(
		someone("ana"), someone("ben"), someone("dee"), strings.Replace(privateClub, `"ana"`, `"dee"`, 1),
		written("root", "ana", 2019), answer, reply("third", "answer"), written("inside", "ben", 2019, `"community": "club"`)))
	for _, lines := range [][]string{
		{written("root", "ana", 2019, `"visibility": "FOLLOWERS"`), answer, deeper},
		{written("root", "ana", 2019, `"visibility": "FOLLOWERS"`), deeper},
		{written("root", "ana", 2019, `"visibility": "friends"`), deeper},
		{`{"visibility": null, "type": "post", "key": "answer"}`, deeper, reply("fourth", "third")},
		{someone("ana", `"isPrivate": true`), deeper, tie("block", "ben", "target", "ana")},
		{someone("ben", `"isPrivate": true`), written("mine", "ana", 2021, `"parent": "answer"`)},
		{someone("dee", `"isPrivate": true`), strings.Replace(privateClub, `"ana"`, `"dee"`, 1), reply("within", "inside")},
		{written("twice", "ana", 2019), written("twice", "ana", 2019, `"visibility": "PRIVATE"`)},
		{written("cut", "ana", 2019), strings.TrimSuffix(written("cut", "ana", 2019, `"visibility": "PRIVATE"`), "}")},
		{written("cut", "ana", 2019), `{"key": "cut", "text": "sec`},
		{written("first", "ana", 2019), written("first", "ana", 2019, `"visibility": "PRIVATE"`, `"key": "second"`)},
		{someone("cy"), strings.Replace(someone("stranger"), `"stranger"`, `"cy"`, 1), written("diary", "cy", 2020)},
	} {
		for range 2 {
			require.Equal(t, exitFailed, site.start(site.lines(lines...), "--skip-bad-lines").wait(t).code)
			require.Equal(t, 4, site.Number(`SELECT count(*) FROM posts`), lines)
			slices.Reverse(lines)
		}
	}
	require.Equal(t, 1, site.Number(`SELECT count(*) FROM blocks`))

	got := site.start(site.lines(`{"type": "poll", "key": "ben"}`, deeper), "--skip-bad-lines").wait(t)
	require.Equal(t, []string{"post 1 0"}, tallies(got), "another table's key casts no doubt")
}

func TestNoLineWinsANameByComingFirst(t *testing.T) {
	site := newOldSite(t)
	site.imported(site.lines(someone("ben")))
	lines := []string{someone("Ben"), someone("ben"), someone("cy"), strings.Replace(someone("dee"), `"subject": "dee"`, `"subject": "cy"`, 1)}
	for _, key := range []string{"one", "two"} {
		got := site.start(site.lines(append(lines, written(key, "ben", 2020))...), "--skip-bad-lines").wait(t)
		require.Equal(t, []string{"person 0 1", "post 1 0"}, tallies(got))
		require.Equal(t, 1, strings.Count(got.stderr, "its handle is also that of"), got.stderr)
		require.Equal(t, 2, strings.Count(got.stderr, "its subject is also that of"), got.stderr)
		slices.Reverse(lines)
	}
}

func TestTwoLinesOfOneTieMustAgreeInAnyOrder(t *testing.T) {
	site := newOldSite(t)
	lines := []string{
		someone("ana", `"isPrivate": true`), someone("ben"), privateClub, tie("follow", "ben", "target", "ana"), tie("follow", "ben", "target", "ana", `"isPending": true`),
		tie("member", "ben", "community", "club", `"isPending": true`), tie("member", "ben", "community", "club", `"role": "MODERATOR"`),
		someone("cy"), tie("follow", "cy", "target", "ana"), tie("follow", "cy", "target", "ana", `"isPending": "true"`),
		tie("member", "cy", "community", "club"), tie("member", "cy", "community", "club", `"isPending": null`),
	}
	for range 2 {
		got := site.start(site.lines(lines...), "--skip-bad-lines").wait(t)
		require.Equal(t, 6, strings.Count(got.stderr, "is bad, or differs in isPending"), got.stderr)
		require.Equal(t, []string{"member 0 0", "follow 0 0"}, tallies(got)[2:])
		slices.Reverse(lines)
	}
}

func TestAnOutdatedExportRegainsNoAccess(t *testing.T) {
	site := newOldSite(t)
	ana, ben, cy := site.SignUp("ana"), site.SignUp("ben"), site.SignUp("cy")
	closed, open := ana.CreateCommunity("closed", false), ana.CreateCommunity("open", false)
	for _, person := range []*apptest.Person{ben, cy} {
		person.Follow(ana)
		person.Join(closed)
		person.Join(open)
	}
	ana.Appoint(open, ben, "MODERATOR")
	ana.UpdateProfile(V{"isPrivate": true})
	files := []string{site.exportOf(ben), site.exportOf(cy)}
	ana.Call("removeFollower", "userId", ben.ID)
	ana.Post("since")
	files = append(files, site.exportOf(ana))
	for _, person := range []*apptest.Person{ben, cy, ana} {
		person.DeleteAccount()
	}
	community := `{"type": "community", "key": %q, "slug": "%s2", "name": "Club", "owner": %q, "isPrivate": %t}`
	files = append(files, site.lines(
		fmt.Sprintf(community, closed, "closed", ana.ID, true), fmt.Sprintf(community, open, "open", ana.ID, false), tie("member", cy.ID, "community", closed, `"role": "MODERATOR"`)))
	require.Zero(t, gjson.Get(site.start(files...).wait(t).stdout, "leftOut").Int())
	const standing = `{ user(handle: "ana") { viewerFollowState } closed: community(slug: "closed2") { viewerRole } open: community(slug: "open2") { viewerRole } }`
	for subject, want := range map[string]string{"ben": `["REQUESTED",null,"MEMBER"]`, "cy": `["FOLLOWING","MODERATOR","MEMBER"]`} {
		require.Equal(t, want, site.Caller(subject).Try(standing).Get("data.[user.viewerFollowState,closed.viewerRole,open.viewerRole]").Raw, subject)
	}
	require.Empty(t, texts(site.Caller("ben"), `{ feed { %s } }`, ""))
}
