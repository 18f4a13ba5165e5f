package bench

import (
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
)

// mixedSite has every status, audience, tie and role, in all combinations that chance brings. Whole days make ties of time.
const mixedSite = `SELECT setseed(0.3);
	CREATE FUNCTION pg_temp.any_of(VARIADIC choices text[]) RETURNS text LANGUAGE sql RETURN choices[1 + floor(random() * cardinality(choices))];
	CREATE FUNCTION pg_temp.day(likely float) RETURNS timestamptz LANGUAGE sql
		RETURN CASE WHEN random() < likely THEN '2020-01-01'::timestamptz + floor(random() * 6) * interval '1 day' END;
	INSERT INTO users (id, handle, display_name, bio, is_private, status)
		SELECT n, 'p' || n, 'P', '', n % 3 = 0, CASE n WHEN 1 THEN 'SUSPENDED' WHEN 2 THEN 'DELETED' ELSE 'ACTIVE' END::user_status FROM generate_series(1, 14) n;
	INSERT INTO follows (follower_id, followee_id, created_at, accepted_at)
		SELECT a.id, b.id, pg_temp.day(1), pg_temp.day(0.8) FROM users a, users b WHERE a.id <> b.id AND random() < 0.6;
	INSERT INTO blocks (blocker_id, blocked_id) SELECT a.id, b.id FROM users a, users b WHERE a.id <> b.id AND random() < 0.08;
	INSERT INTO mutes (muter_id, muted_id) SELECT a.id, b.id FROM users a, users b WHERE a.id <> b.id AND random() < 0.1;
	INSERT INTO communities (id, slug, name, description, is_private) SELECT n, 'c' || n, 'C', '', n = 1 FROM generate_series(1, 3) n;
	INSERT INTO community_members (community_id, user_id, role, joined_at, admitted_by)
		SELECT c.id, u.id, pg_temp.any_of('OWNER', 'MODERATOR', 'MEMBER', 'MEMBER', 'MEMBER')::community_role, pg_temp.day(0.8), pg_temp.any_of(u.id::text, u.id::text, '99', NULL)::bigint
		FROM communities c, users u WHERE u.id = 1 OR random() < 0.6 + 0 * c.id * u.id;
	UPDATE community_members SET role = 'MEMBER', admitted_by = NULL WHERE joined_at IS NULL;
	INSERT INTO community_openings SELECT c.id, u.id, pg_temp.day(1) FROM communities c, users u WHERE random() < 0.3 + 0 * c.id * u.id;
	INSERT INTO posts (id, author_id, status, visibility, community_id, published_at, edited_at, private_at, text, media, mentions, hashtags)
		SELECT n, 1 + floor(random() * 14), pg_temp.any_of('PUBLISHED', 'PUBLISHED', 'PUBLISHED', 'PUBLISHED', 'PUBLISHED', 'DRAFT', 'TRASHED', 'TAKEN_DOWN', 'ERASED')::post_status,
			CASE WHEN n % 2 = 0 THEN 'COMMUNITY' ELSE pg_temp.any_of('PUBLIC', 'PUBLIC', 'FOLLOWERS', 'PRIVATE') END::visibility, CASE WHEN n % 2 = 0 THEN 1 + n % 3 END,
			pg_temp.day(0.95), pg_temp.day(0.2), pg_temp.day(0.3), '', '[]', '[]', '{}' FROM generate_series(1, 200) n;
	INSERT INTO posts (id, author_id, status, visibility, written_for, parent_id, root_id, community_id, published_at, private_at, text, media, mentions, hashtags)
		SELECT 200 * n + id, 1 + floor(random() * 14), pg_temp.any_of('PUBLISHED', 'PUBLISHED', 'PUBLISHED', 'TRASHED')::post_status, 'PUBLIC',
			pg_temp.any_of('PUBLIC', 'PUBLIC', 'FOLLOWERS', 'PRIVATE')::visibility, id, id, community_id, pg_temp.day(1), pg_temp.day(0.4), '', '[]', '[]', '{}'
		FROM posts, generate_series(1, 3) n`

// verdict is what the two rules must agree on.
type verdict struct {
	Post                                                int64
	HiddenAs                                            page.Reason
	InOpenThread, MayTakePart, MayBeReviewed, Moderates bool
	Audience                                            social.Visibility
	PrivateAt                                           rule.Instant
	Shown                                               social.Visibility
	AuthorHiddenAs                                      page.Reason
	FollowsAuthor, MutesAuthor, IsMember                bool
}

func TestThePeersRuleGivesRefractsVerdicts(t *testing.T) {
	app := apptest.Start(t)
	app.StopWorkers()
	app.Exec(mixedSite)
	app.Exec(peerRule)
	ctx, main, ids := t.Context(), app.Stores().Main, lo.RangeFrom(int64(1), 800)
	barrier, reasons := facts.NewBarrier(main, 1<<24), map[page.Reason]bool{}
	for viewer := range int64(15) {
		rows, err := main.Query(ctx, `SELECT id, hidden_as, in_open_thread, may_take_part, may_be_judged, moderates, audience, private_at, visibility,
			author_hidden_as, author_followed, author_muted, member FROM peer_plans.gate_posts($1, $2) ORDER BY id`, viewer, ids)
		require.NoError(t, err)
		want, err := pgx.CollectRows(rows, pgx.RowToStructByPos[verdict])
		require.NoError(t, err)
		judge := func(v *facts.View) []verdict {
			return xslices.Map(ids, func(id int64) verdict {
				j := v.Judge(viewer, id)
				if !j.Exists() {
					return verdict{}
				}
				return verdict{
					id, j.HiddenAs, j.InOpenThread, j.MayTakePart, j.MayBeReviewed, j.Moderates, j.Audience.Of, j.Audience.PrivateAt, j.Shown,
					j.JudgedAuthor().HiddenAs, j.ToAuthor.Follows, j.ToAuthor.Mutes, j.Membership != nil,
				}
			})
		}
		asAReader, err := facts.Read(ctx, barrier, judge)
		require.NoError(t, err)
		asAWriter, err := facts.Load(ctx, main.Conn, judge)
		require.NoError(t, err)
		require.Len(t, want, len(ids))
		for i := range want {
			require.Equal(t, []verdict{want[i], want[i]}, []verdict{asAReader[i], asAWriter[i]}, "viewer %d", viewer)
			reasons[want[i].HiddenAs] = true
		}
	}
	require.ElementsMatch(t, []page.Reason{"", page.Deleted, page.AuthorUnavailable, page.Blocked, page.Audience, page.Community}, lo.Keys(reasons))
}
