package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
)

// These tests fail when a step of docs/extending.md is forgotten.

// A client may retry across a deploy, so the JSON below must never change.
func TestIdempotencyFingerprintsStayAsReleased(t *testing.T) {
	app, ana := startWithAna(t)
	ana.PostAs(7, "root")
	for _, c := range []struct{ operation, input, hashed string }{
		{"createPost", `text: "a<b"`, `{"Text":"a\u003cb","Media":null,"Visibility":"PUBLIC","CommunityID":null,"QuotedID":null,"Draft":false}`},
		{"createPost", `text: "", media: {kind: IMAGE, url: "http://a.example", width: 2}, visibility: PRIVATE, quotedPostId: "post_7", draft: true`,
			`{"Text":"","Media":[{"kind":"IMAGE","url":"http://a.example","width":2}],"Visibility":"PRIVATE","CommunityID":null,"QuotedID":7,"Draft":true}`},
		{"createReply", `parentId: "post_7", text: "a", media: []`, `[7,{"Text":"a","Media":[]}]`},
		{"createCommunity", `slug: "a", name: "b"`, `{"Slug":"a","Name":"b","Description":"","IsPrivate":false}`},
		{"createMerchant", `name: "a"`, `{"Name":"a","TimeZone":"UTC"}`},
	} {
		ana.Do(fmt.Sprintf(`mutation($key: String) { %s(input: {%s}, idempotencyKey: $key) { __typename } }`, c.operation, c.input), V{"key": c.input})
		released := sha256.Sum256(fmt.Appendf(nil, `{"Operation":%q,"Input":%s}`, c.operation, c.hashed))
		require.Equal(t, 1, app.Number(`SELECT count(*) FROM idempotency_keys WHERE key = $1 AND fingerprint = $2`, c.input, released[:]),
			`the fingerprint of %s has changed: tag a new field json:",omitzero", and give it no default`, c.operation)
	}
}

func TestErasureClearsEveryColumnThatIsNotListedAsKept(t *testing.T) {
	kept := map[string]string{
		"posts": `id author_id version stamp status visibility parent_id root_id community_id quoted_id ancestor_ids created_at published_at
			edited_at trashed_at taken_down_by written_for private_at audience_revision is_answered published_in reply_policy is_hidden`,
		"users": `id version stamp status is_private was_opened created_at follower_count following_count feed_revision follower_revision audience_revision`,
	}
	samples := map[string]string{"text": `'x'`, "text[]": `'{x}'`, "jsonb": `'[{}]'`, "boolean": `true`, "integer": `1`, "bigint": `1`, "timestamp with time zone": `now()`}
	app := apptest.Start(t)
	app.StopWorkers()
	ana := app.SignUp("ana")
	ana.Post("hello")
	// columns lists "name type" for those that are not kept, and are empty or else set.
	columns := func(table string, empty bool) []string {
		return app.Texts(`SELECT attname || ' ' || atttypid::regtype FROM `+table+` t, jsonb_each(to_jsonb(t)) JOIN pg_attribute ON attname = key
			WHERE attrelid = $1::text::regclass AND key <> ALL ($2) AND (value IN ('null', '""', '[]', '{}', 'false', '0')) = $3`, table, strings.Fields(kept[table]), empty)
	}
	for table := range kept {
		for _, column := range columns(table, true) {
			name, kind, _ := strings.Cut(column, " ")
			require.Contains(t, samples, kind, "add a sample for %s.%s", table, name)
			app.Exec(fmt.Sprintf(`UPDATE %s SET %s = %s`, table, name, samples[kind]))
		}
	}

	ana.DeleteAccount()
	app.StartWorkers()
	app.Eventually("the profile, which goes last, is erased", func() bool { return app.Number(`SELECT count(*) FROM users WHERE handle = ''`) == 1 })
	for table := range kept {
		require.Empty(t, columns(table, false), "these columns of %s survive erasure: clear them in jobs/erasure/queries.sql, or list them as kept", table)
	}
}

func TestEveryKindOfNotificationArrivesAndLapses(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	post, anasClub, bensClub, shop := ana.Post("hello"), ana.CreateCommunity("anas", true), ben.CreateCommunity("bens", true), ben.OpenShop("UTC")
	cy.UpdateProfile(V{"isPrivate": true})
	deleting := func(post string) func() { return func() { ben.Delete(post) } }
	// Each entry notifies ana, and returns what takes the cause away again, or nil if nothing does.
	causes := map[string]func() (undo func()){
		"REPLY":           func() func() { return deleting(ben.Reply(post, "hi")) },
		"QUOTE":           func() func() { return deleting(ben.Post("hi", V{"quotedPostId": post})) },
		"MENTION":         func() func() { return deleting(ben.Post("@ana")) },
		"LIKE":            func() func() { ben.Like(post); return func() { ben.Unlike(post) } },
		"REPOST":          func() func() { ben.Repost(post); return func() { ben.Unrepost(post) } },
		"FOLLOW":          func() func() { ben.Follow(ana); return func() { ben.Unfollow(ana) } },
		"FOLLOW_ACCEPTED": func() func() { ana.Follow(cy); cy.Accept(ana); return func() { ana.Unfollow(cy) } },
		"JOIN_REQUEST":    func() func() { ben.Join(anasClub); return func() { ben.Leave(anasClub) } },
		"FOLLOW_REQUEST": func() func() {
			ana.UpdateProfile(V{"isPrivate": true})
			ben.Follow(ana)
			return func() { ben.Unfollow(ana); ana.UpdateProfile(V{"isPrivate": false}) }
		},
		"JOIN_ACCEPTED": func() func() {
			ana.Join(bensClub)
			ben.Appoint(bensClub, ana, "MEMBER")
			return func() { ana.Leave(bensClub) }
		},
		"COMMUNITY_INVITATION": func() func() { ben.Invite(bensClub, ana, true); return func() { ben.Invite(bensClub, ana, false) } },
		"MODERATION":           func() func() { app.Admin().TakeDown(ana.Post("spam"), true); return nil },
		"REPORT_RESOLVED":      func() func() { app.Admin().Resolve(ana.Report(ben.ID, "SPAM", ""), "DISMISS", ""); return nil },
		"BILL_DISCREPANCY": func() func() {
			shop.SetMember(ana, "FINANCE")
			app.Record(shop.Bill("a"))
			app.Send(event.TradeIngest, shop.Bill("a", V{"gross": "2.00"}))
			return func() {
				ana.Do(`mutation($id: ID!, $user: ID!) { removeMerchantMember(merchantId: $id, userId: $user) { __typename } }`, V{"id": shop.ID, "user": ana.ID})
			}
		},
	}
	kinds := slices.Sorted(maps.Keys(causes))
	require.ElementsMatch(t, kinds, app.Texts(`SELECT unnest(enum_range(NULL::notification_kind))::text`), "the kinds here, and in PostgreSQL")
	require.ElementsMatch(t, kinds, apptest.Strings("enumValues.#.name", ana.Do(`{ __type(name: "NotificationKind") { enumValues { name } } }`)), "the kinds here, and in the schema")
	for _, kind := range kinds {
		target := social.NotificationKind(kind).Target()
		require.NotEmpty(t, target, "%s is missing from internal/social", kind)
		require.Equal(t, target == ident.Post, app.Number(`SELECT is_about_a_post($1::text::notification_kind)::integer`, kind) == 1, "is_about_a_post(%s)", kind)
		app.Exec(`SELECT cause_occasion($1::text::notification_kind, 0, 0, 0)`, kind) // which fails for a kind without a CASE

		undo := causes[kind]()
		// The stored rows, since readers also count as read what no worker has marked yet.
		unread := func() int {
			return app.Number(`SELECT count(*) FROM notifications WHERE recipient_id = $1 AND kind::text = $2 AND NOT is_read`, ana.Number(), kind)
		}
		app.Eventually(kind+" arrives", func() bool { return unread() == 1 })
		require.True(t, ana.Do(`{ inbox(kinds: [`+kind+`]) { edges { node { target { __typename } } } } }`).Get("edges.0.node.target").IsObject(), "the target of %s", kind)
		if undo != nil {
			undo()
			app.Eventually(kind+" lapses", func() bool { return unread() == 0 })
		}
	}
}
