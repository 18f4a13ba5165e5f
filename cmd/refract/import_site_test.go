package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/auth"
)

// oldSite is a deployment, and a folder for the files that are imported into it.
type oldSite struct {
	*apptest.App
	t   *testing.T
	dir string
}

func newOldSite(t *testing.T, options ...apptest.Option) oldSite {
	return oldSite{apptest.Start(t, options...), t, t.TempDir()}
}

func (s oldSite) file(name string, content []byte) string {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.WriteFile(path, content, 0o600))
	return path
}

func (s oldSite) lines(lines ...string) string {
	return s.file("site.ndjson", []byte(strings.Join(lines, "\n")))
}

func (s oldSite) exportOf(person *apptest.Person) string {
	_, content, err := apptest.Download(person.Export())
	require.NoError(s.t, err)
	return s.file(person.Handle+".zip", []byte(content))
}

func (s oldSite) start(args ...string) *process {
	return launch(s.t, s.Environment(), append([]string{"import", "site", "--json", "--map", filepath.Join(s.dir, "ids")}, args...)...)
}

// imported wants no bad line, and returns "type written unchanged" for each type.
func (s oldSite) imported(args ...string) []string {
	s.t.Helper()
	got := s.start(args...).wait(s.t)
	require.Zero(s.t, got.code, got.stderr)
	return tallies(got)
}

func tallies(got result) []string {
	return xslices.Map(gjson.Get(got.stdout, "records").Array(), func(r gjson.Result) string {
		return fmt.Sprint(r.Get("type"), " ", r.Get("written"), " ", r.Get("unchanged"))
	})
}

func (s oldSite) id(key string) string {
	return gjson.Get(read(filepath.Join(s.dir, "ids")), `..#(key=="`+key+`").id`).Str
}

func someone(key string, more ...string) string {
	return fmt.Sprintf(`{"type": "person", "key": %q, "subject": %[1]q, "handle": %[1]q, "displayName": "Someone"%s}`, key, strings.Join(slices.Insert(more, 0, ""), ", "))
}

// written is a post whose text is its key.
func written(key, author string, year int, more ...string) string {
	return fmt.Sprintf(`{"type": "post", "key": %q, "author": %q, "text": %[1]q, "publishedAt": "%[3]d-03-02T10:00:00Z"%s}`, key, author, year, strings.Join(slices.Insert(more, 0, ""), ", "))
}

func tie(kind, person, field, target string, more ...string) string {
	return fmt.Sprintf(`{"type": %q, "person": %q, %q: %q%s}`, kind, person, field, target, strings.Join(slices.Insert(more, 0, ""), ", "))
}

var smallSite = []string{
	someone("ana", `"createdAt": "2010-01-01T00:00:00Z"`, `"attributes": {"level": 3}`), someone("ben"), someone("cy", `"isPrivate": true`), someone("dee"),
	`{"type": "community", "key": "club", "slug": "club", "name": "Club", "owner": "ben", "isPrivate": true}`,
	tie("member", "ana", "community", "club", `"at": "2020-01-01T00:00:00Z"`), tie("member", "cy", "community", "club", `"isPending": true`),
	tie("follow", "ana", "target", "ben"), tie("follow", "ana", "target", "cy"), tie("follow", "ben", "target", "cy", `"isPending": true`),
	tie("block", "ben", "target", "dee"), tie("mute", "cy", "target", "dee"),
	written("second", "ben", 2015), written("first", "ben", 2012), written("few", "ben", 2016, `"visibility": "followers"`),
	written("inside", "ben", 2017, `"community": "club"`), written("guarded", "cy", 2014), written("mine", "ana", 2013, `"quoted": "first"`), written("newer", "ana", 2018),
	written("answer", "ana", 2019, `"parent": "few"`), written("deeper", "ben", 2020, `"parent": "answer"`), written("binned", "ana", 2011, `"status": "TRASHED"`),
	`{"type": "post", "key": "call", "author": "dee", "text": "#tea with @ana", "publishedAt": "2019-03-02 10:00:00+00", "media": [{"kind": "image", "url": "https://example.com/a.png"}]}`,
	tie("like", "ana", "post", "first"), tie("like", "ana", "post", "first"), tie("like", "cy", "post", "first"), tie("repost", "ben", "post", "newer", `"at": "2021-01-01T00:00:00Z"`),
	tie("favorite", "ana", "post", "second", `"at": "2022-01-01T00:00:00Z"`), tie("favorite", "ana", "post", "first", `"at": "2023-01-01T00:00:00Z"`),
}

func texts(c *apptest.Client, list, path string) []string {
	return apptest.Strings(path+"edges.#.node.text", c.Do(fmt.Sprintf(list, "edges { node { text } }")))
}

func TestAnImportedSiteKeepsItsDatesAndItsAudiences(t *testing.T) {
	site := newOldSite(t)
	backwards := slices.Clone(smallSite)
	slices.Reverse(backwards)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	lo.Must(packer.Write([]byte(strings.Join(backwards[:12], "\n"))))
	require.NoError(t, packer.Close())
	files := []string{site.file("late.gz", packed.Bytes()), site.file("early.ndjson", []byte("\ufeff"+strings.Join(backwards[12:], "\r\n\r\n")))}
	all := []string{"person 4 0", "community 1 0", "block 1 0", "mute 1 0", "member 2 0", "follow 3 0", "post 11 0", "like 2 1", "repost 1 0", "favorite 2 0"}
	require.Equal(t, all, site.imported(append(files, "--dry-run")...))
	require.Zero(t, site.Number(`SELECT count(*) FROM users`))
	require.Equal(t, all, site.imported(files...))
	site.CatchUp()

	ana, ben, cy, dee := site.Caller("ana"), site.Caller("ben"), site.Caller("cy"), site.Caller("dee")
	require.Equal(t, []string{"newer", "inside", "few", "second", "guarded", "mine", "first"}, texts(ana, `{ feed { %s } }`, ""))
	require.Equal(t, []string{"few", "second", "first"}, texts(ana, `{ user(handle: "ben") { posts { %s } } }`, "posts.")[1:])
	require.Equal(t, []string{"answer", "newer", "mine"}, texts(ana, `{ myPosts { %s } }`, ""))
	require.Equal(t, []string{"first", "second"}, apptest.Strings("edges.#.node.post.text", ana.Do(`{ favorites { edges { node { post { ... on Post { text } } } } } }`)))
	for reader, keys := range map[*apptest.Client]string{cy: "few answer deeper inside binned", ben: "guarded call", dee: "first second", site.Anonymous(): "few guarded inside"} {
		for key := range strings.FieldsSeq(keys) {
			require.Equal(t, "null", reader.Do(`query($id: ID!) { post(id: $id) { id } }`, V{"id": site.id(key)}).Raw, key)
			require.NotContains(t, reader.Find(key), site.id(key))
		}
	}
	require.Equal(t, []string{site.id("deeper")}, ana.Find("deeper"))
	require.JSONEq(t, `{
		"first": {"likeCount": 2, "publishedAt": "2012-03-02T10:00:00.000Z", "quotes": {"edges": [{"node": {"text": "mine"}}]}}, "few": {"replyCount": 1}, "newer": {"repostCount": 1},
		"call": {"hashtags": ["tea"], "mentions": [{"user": {"handle": "ana"}}], "media": [{"kind": "IMAGE"}]},
		"me": {"createdAt": "2010-01-01T00:00:00.000Z", "attributes": {"level": 3}, "followingCount": 2}, "user": {"followerCount": 1}, "community": {"memberCount": 2}}`,
		ana.Try(fmt.Sprintf(`{
			first: post(id: %q) { likeCount publishedAt quotes { edges { node { text } } } } few: post(id: %q) { replyCount } newer: post(id: %q) { repostCount }
			call: post(id: %q) { hashtags mentions { user { handle } } media { kind } }
			me { createdAt attributes followingCount } user(handle: "cy") { followerCount } community(slug: "club") { memberCount } }`,
			site.id("first"), site.id("few"), site.id("newer"), site.id("call"))).Get("data").Raw)
	require.Equal(t, "ben", cy.Do(`{ followRequests { edges { node { handle } } } }`).Get("edges.0.node.handle").Str)
	site.RequireNoDrift()

	for author, key := range map[*apptest.Client]string{dee: "call", ana: "answer"} {
		author.Do(`mutation($id: ID!) { updatePost(input: {id: $id, contentWarning: "old"}) { __typename } }`, V{"id": site.id(key)})
	}
	site.CatchUp()
	require.Zero(t, site.Number(`SELECT count(*) FROM notifications`), "nor does an edit tell of an old reply or mention")
}

func TestImportingAgainChangesNothingThatPeopleHaveDoneSince(t *testing.T) {
	site := newOldSite(t)
	file := site.lines(smallSite...)
	site.imported(file)
	first := site.id("first")
	site.Caller("ana").Do(`mutation($id: ID!) { setLiked(postId: $id, liked: false) { __typename } }`, V{"id": first})
	site.Caller("ben").Do(`mutation($id: ID!) { setBlocked(userId: $id, blocked: false) { __typename } }`, V{"id": site.id("dee")})
	site.Caller("cy").Do(`mutation { deleteAccount { __typename } }`)
	site.Eventually("cy is erased", func() bool { return site.Number(`SELECT count(*) FROM erasures`) == 0 })
	require.Zero(t, site.Number(`SELECT count(*) FROM imported_records r JOIN users u ON u.id IN (r.person_id, r.other_id) WHERE u.status = 'DELETED'`))
	require.EqualValues(t, 7, site.Number(`SELECT count(*) FROM imported_records WHERE id = 0`), "five of the twelve ties were cy's")
	require.Equal(t, 1, site.Number(`SELECT count(*) FROM imported_records WHERE terms IS NULL`), "nothing is left of cy's subject")
	site.Caller("ben").Do(`mutation($id: ID!) { updatePost(input: {id: $id, text: "a typo less"}) { __typename } }`, V{"id": first})
	site.CatchUp()
	events := len(site.History())
	for _, tally := range site.imported(file) {
		require.Equal(t, "0", strings.Fields(tally)[1], tally)
	}
	require.Len(t, site.History(), events)
	require.Equal(t, first, site.id("first"))

	got := site.start(site.lines(written("later", "ana", 2024, `"parent": "first"`), written("ghost", "cy", 2024), tie("block", "ben", "target", "ana"))).wait(t)
	require.Equal(t, []string{"block 1 0", "post 1 0"}, tallies(got))
	require.Contains(t, got.stderr, "site.ndjson:2: a person that it names has deleted their account")
	require.Zero(t, site.Caller("ben").Do(`{ me { followerCount } }`).Get("followerCount").Int(), "the block has ended the follow")
	require.Contains(t, site.start(site.lines(written("other", "ana", 2024)), "--site", "another").wait(t).stderr, `author names the person "ana"`)
}

func TestALaterFileOpensNothingThatWasClosed(t *testing.T) {
	site := newOldSite(t)
	staleFollow := tie("follow", "dee", "target", "ben")
	require.Equal(t, exitFailed, site.start(site.lines(append(slices.Clone(smallSite), staleFollow)...)).wait(t).code)
	club, inside, dee := site.id("club"), site.id("inside"), site.id("dee")
	site.imported(site.lines(someone("eve"), tie("member", "eve", "community", "club")))
	require.Equal(t, inside, site.Caller("eve").Do(`query($id: ID!) { post(id: $id) { id } }`, V{"id": inside}).Get("id").Str, "a late member reads the history")
	site.Caller("ben").Do(`mutation($club: ID!, $dee: ID!) { setCommunityBanned(communityId: $club, userId: $dee, banned: true) { __typename } }`, V{"club": club, "dee": dee})
	require.Contains(t, site.start(site.lines(tie("member", "dee", "community", "club"))).wait(t).stderr, "banned from that community")

	site.Caller("ben").Do(`mutation($club: ID!, $dee: ID!) { updateCommunity(input: {id: $club, isPrivate: false}) { __typename } setBlocked(userId: $dee, blocked: false) { __typename } }`, V{"club": club, "dee": dee})
	site.Caller("cy").Do(`mutation { updateProfile(input: {isPrivate: false}) { __typename } }`)
	got := site.start(site.lines(staleFollow, written("members", "ana", 2018, `"community": "club"`), written("among", "ana", 2018, `"parent": "guarded"`))).wait(t)
	require.Equal(t, []string{"follow 0 1", "post 1 0"}, tallies(got))
	require.Contains(t, got.stderr, "changed or opened here")
	require.Equal(t, "null", site.Anonymous().Do(`query($id: ID!) { post(id: $id) { id } }`, V{"id": site.id("members")}).Raw)

	site.Caller("ben").Do(`mutation($club: ID!, $ana: ID!) { setCommunityMember(communityId: $club, userId: $ana, role: OWNER) { __typename } deleteAccount { __typename } }`,
		V{"club": club, "ana": site.Caller("ana").Do(`{ me { id } }`).Get("id").Str})
	site.Eventually("the opener is erased", func() bool { return site.Number(`SELECT count(*) FROM erasures`) == 0 })
	site.imported(site.lines(written("later still", "ana", 2018, `"community": "club"`)))
	late := site.id("later still")
	require.Equal(t, "null", site.Anonymous().Do(`query($id: ID!) { post(id: $id) { id } }`, V{"id": late}).Raw)

	site.Exec(`UPDATE users SET status = 'SUSPENDED' WHERE handle = 'dee'`)
	got = site.start(site.lines(tie("block", "ana", "target", "dee"), written("unguarded", "ana", 2018))).wait(t)
	require.Equal(t, []string{"block 0 0"}, tallies(got))
	require.Contains(t, got.stderr, "stopped before any post")
	require.Equal(t, late, site.id("later still"), "a part of a map replaces no whole one")
	require.Contains(t, site.start(site.lines(someone("fay")), "--map", site.dir).wait(t).stderr, "no ordinary file")
}

func TestEachBadLineIsNamedAndStopsTheImport(t *testing.T) {
	site := newOldSite(t, apptest.Option{"MEDIA_HOSTS": "cdn.example.com"})
	site.SignUp("here").CreateCommunity("taken", false)
	club := func(slug string) string {
		return fmt.Sprintf(`{"type": "community", "key": %q, "slug": %[1]q, "name": "Club", "owner": "ana", "isPrivate": true}`, slug)
	}
	sound := []string{
		someone("ana"), someone("ben"), written("root", "ana", 2019), written("few", "ana", 2019, `"visibility": "FOLLOWERS"`), tie("block", "ana", "target", "ben"),
		club("club"), written("unsent", "ana", 2019, `"status": "DRAFT"`),
	}
	bad := [][2]string{
		{`{"type": "post"`, "not one JSON object"}, {`{"type": "poll"}`, "type is one of"}, {"{\"type\": \"\xff\"}", "UTF-8"},
		{written("a", "ana", 2019, `"visibility": "friends"`), `and not "friends"`}, {written("b", "ana", 2019, `"visibility": ""`), `and not ""`},
		{written("c", "ana", 2019, `"visibility": null`), "visibility is null"}, {written("d", "ana", 2019, `"audience": "PRIVATE"`), `unknown field "audience"`},
		{written("e", "ana", 2019, `"visibility": "PRIVATE"`, `"Visibility": "PUBLIC"`), "given twice"}, {written("f", "ana", 2019, `"visibility": "COMMUNITY"`), "if it has a community"},
		{written("o", "ana", 2019, `"editedAt": {"$date": 1}`), "editedAt is a string"}, {written("p", "ana", 2019, `"attributes": NaN`), "invalid character 'N'"},
		{written("g", "ana", 2999), "before now"}, {strings.Replace(written("h", "ana", 2019), "Z", "", 1), "with its offset"},
		{written("i", "ana", 2019, `"media": [{"kind": "IMAGE", "url": "https://elsewhere.example/a"}]`), "media from that host"},
		{written("n", "ana", 2019, `"media": [{"kind": "IMAGE", "url": "https://cdn.example.com/media/upload_4611686018427387905/x"}]`), "an upload"},
		{written("j", "nobody", 2019), `author names the person "nobody"`}, {written("k", "ana", 2019, `"parent": "a"`), `parent names the post "a"`},
		{written("l", "ana", 2019, `"parent": "m"`), "parent names"}, {written("m", "ana", 2019, `"parent": "l"`), "parent names"}, {written("root", "ana", 2020), "site.ndjson:3"},
		{someone("here"), "has a profile already"}, {someone("no spaces"), "a handle is"}, {club("Taken"), "slug is taken"},
		{someone("cy", `"isPrivate": "yes"`), "isPrivate is true or false, and cannot be a JSON string"}, {tie("follow", "ana", "target", "ana"), "the same person"}, {tie("like", "ana", "target", "root"), `unknown field "target"`},
	}
	refusedWhileWriting := [][2]string{
		{written("whisper", "ben", 2020, `"parent": "root"`, `"visibility": "PRIVATE"`), "the audience of its thread"},
		{tie("repost", "ana", "post", "few"), "everyone may see"}, {tie("follow", "ben", "target", "ana"), "a block between"},
		{written("astray", "ana", 2020, `"parent": "root"`, `"community": "club"`), "not in that community"}, {tie("like", "ben", "post", "unsent"), "is a draft"},
	}
	file := site.lines(slices.Concat(sound, xslices.Map(slices.Concat(bad, refusedWhileWriting), func(c [2]string) string { return c[0] }))...)
	expect := func(cases [][2]string, args ...string) result {
		got := site.start(append(args, file)...).wait(t)
		require.Equal(t, exitFailed, got.code)
		require.EqualValues(t, len(cases), gjson.Get(got.stdout, "badLines").Int(), got.stderr)
		for i, c := range cases {
			require.Contains(t, gjson.Get(got.stdout, fmt.Sprintf("problems.#(line==%d).reason", len(sound)+i+1)).Str, c[1], c[0])
		}
		return got
	}
	require.Contains(t, expect(bad).stderr, "nothing was written")
	require.Equal(t, 1, site.Number(`SELECT count(*) FROM users`))
	require.NoFileExists(t, filepath.Join(site.dir, "ids"))
	require.Equal(t, []string{"person 2 0", "community 1 0", "block 1 0", "follow 0 0", "post 3 0", "like 0 0", "repost 0 0"},
		tallies(expect(slices.Concat(bad, refusedWhileWriting), "--skip-bad-lines")))

	for content, problem := range map[string]string{"": "hold no record", "\x1f\x8b\x08\x00": "unexpected EOF", "PK": "not a valid zip", strings.Repeat("x", 2<<20): "line 1 is longer"} {
		require.Contains(t, site.start(site.file("other", []byte(content))).wait(t).stderr, problem)
	}
}

func TestAnImportDoesNotHangOnAPipe(t *testing.T) {
	site := newOldSite(t)
	path := filepath.Join(site.dir, "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	running := site.start(path)
	silent, err := os.OpenFile(path, os.O_WRONLY, 0) // which returns once the import has opened it
	require.NoError(t, err)
	require.NoError(t, running.cmd.Process.Signal(syscall.SIGINT))
	require.Contains(t, running.wait(t).stderr, "interrupted")

	require.NoError(t, silent.Close())
	running = site.start(path)
	require.NoError(t, os.WriteFile(path, []byte("PK"), 0o600))
	require.Contains(t, running.wait(t).stderr, "a zip cannot be read from a pipe")
}

func TestAnImportThatIsKilledResumes(t *testing.T) {
	site := newOldSite(t)
	site.StopWorkers()
	const chain = 60
	lines := []string{someone("ana"), written("0", "ana", 2019)}
	for n := 1; n <= chain; n++ {
		lines = slices.Insert(lines, 0, written(fmt.Sprint(n), "ana", 2019, fmt.Sprintf(`"parent": %d`, n-1)))
	}
	file := site.lines(lines...)
	// The third post's batch is held up, so the kill falls after two have committed.
	site.Exec(`CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN NEW; END';
		CREATE TRIGGER pause BEFORE INSERT ON posts FOR EACH ROW WHEN (NEW.text = '2') EXECUTE FUNCTION pause()`)
	running := site.start(file)
	const paused = `FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`
	site.Eventually("it has written two posts", func() bool { return site.Number(`SELECT count(*) `+paused) == 1 })
	require.Contains(t, site.start(file).wait(t).stderr, "another import")
	running.end(t, syscall.SIGKILL)
	site.Exec(`SELECT pg_terminate_backend(pid, 10000) ` + paused + `; DROP TRIGGER pause ON posts`)
	require.Equal(t, []string{"person 0 1", fmt.Sprint("post ", chain-1, " 2")}, site.imported(file))
	require.Equal(t, chain, site.Number(`SELECT sum(replies) FROM post_counts`))
}

func TestAccountsExportsAreImportedTogether(t *testing.T) {
	site := newOldSite(t)
	ana, ben, cy := site.SignUp("ana"), site.SignUp("ben"), site.SignUp("cy")
	ben.Follow(ana)
	ana.Block(cy)
	root, widened := ana.Post("open", V{"attributes": V{"n": 1}}), ana.Post("widened", V{"visibility": "FOLLOWERS"})
	forFollowers := ana.Post("for followers", V{"visibility": "FOLLOWERS"})
	ana.Post("unsent", V{"draft": true})
	site.Exec(`UPDATE posts SET created_at = '2019-03-02Z' WHERE status = 'DRAFT'`)
	ana.Set("setMuted", "userId", ben.ID, "muted", true)
	site.Exec(`UPDATE mutes SET created_at = '2019-03-02Z'`)
	ana.UpdateProfile(V{"isPrivate": true})
	ben.Reply(root, "while she was private")
	ben.Reply(forFollowers, "for those whom she had approved")
	ana.UpdateProfile(V{"isPrivate": false})
	ben.Reply(root, "in the open")
	ben.Reply(widened, "among followers")
	ben.Reply(cy.Post("absent"), "to someone absent")
	ana.Edit(widened, V{"visibility": "PUBLIC"})
	ben.Like(root)
	removed := ana.Post("taken down")
	site.Caller("admin", auth.Admin).Do(`mutation($id: ID!) { setPostTakenDown(id: $id, takenDown: true) { __typename } }`, V{"id": removed})
	ana.Delete(removed)
	site.Caller("admin", auth.Admin).Do(`mutation($id: ID!) { setUserSuspended(id: $id, suspended: true) { __typename } }`, V{"id": cy.ID})
	files := xslices.Map([]*apptest.Person{ben, ana, cy}, site.exportOf)
	ana.DeleteAccount() // which frees the subject, and to that the handle
	ben.DeleteAccount()
	require.Contains(t, site.start(files...).wait(t).stderr, "the account was suspended")
	got := site.start(files[:2]...).wait(t)
	require.Zero(t, got.code, got.stderr)
	require.Equal(t, []string{"person 2 0", "block 0 0", "mute 1 0", "follow 1 0", "post 5 0", "like 1 0"}, tallies(got))
	require.EqualValues(t, 6, gjson.Get(got.stdout, "leftOut").Int(), "the block, the take-down, the reply without its parent, and the three that would lose their audience")
	require.Equal(t, []string{"2019", "2019"}, site.Texts(`SELECT to_char(d.created_at, 'YYYY') FROM users u, LATERAL (
		SELECT created_at FROM posts WHERE author_id = u.id AND status = 'DRAFT' UNION ALL SELECT created_at FROM mutes WHERE muter_id = u.id) d WHERE u.status = 'ACTIVE'`))
	require.Equal(t, []string{"for followers", "widened", "open"}, texts(site.Caller("ben"), `{ feed { %s } }`, ""))
	require.Equal(t, []string{"in the open"}, texts(site.Anonymous(), `{ user(handle: "ben") { posts(includeReplies: true) { %s } } }`, "posts."))
}

func TestTheManualsSiteIsImported(t *testing.T) {
	site := newOldSite(t)
	example := matches("(?s)```json\n(.*?)```", read("../../docs/moving-in.md"))
	require.Equal(t, []string{"person 2 0", "follow 1 0", "post 2 0", "like 1 0"}, site.imported(site.lines(example...)))
}

func TestExplainSaysThatAnImportNotifiesNobody(t *testing.T) {
	site := newOldSite(t)
	site.imported(site.lines(someone("ana"), someone("ben"), written("first", "ana", 2012), written("answer", "ben", 2013, `"parent": "first"`),
		tie("like", "ben", "post", "first", `"at": "2014-01-01T00:00:00Z"`)))
	site.CatchUp()
	for _, post := range []string{"first", "answer"} {
		explained(site.App, "notified", "it was imported", "inbox", "ana", "--post", site.id(post))
	}
	site.Exec(`DELETE FROM outbox`)
	explained(site.App, "notified", "too long ago for a replay", "inbox", "ana", "--post", site.id("first"))
}
