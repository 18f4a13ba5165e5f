package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/page"
)

// everyFact reads each kind of fact that memory keeps, about the rows that the tests below have or will have.
func everyFact(v *facts.View) (all []any) {
	all = append(all, v.Viewer("s3"), v.Viewer("s4"), v.Viewer("new"), v.HolderOf("p3"), v.HolderOf("p4"), v.HolderOf("new"))
	for id := int64(1); id <= 4; id++ {
		all = append(all, v.JudgePerson(2, id), v.PersonCounts(id), v.Sources(id), v.Mutes(id),
			v.Timeline(facts.OfPerson(id), page.Top), v.Timeline(facts.OfSelf(id), page.Top))
	}
	for id := int64(10); id <= 13; id++ {
		policy, mayReply := v.Replying(v.Judge(2, id))
		all = append(all, policy, mayReply, v.Judge(2, id), v.PostCounts(id), v.Reposts(2, id))
	}
	return append(all, v.Timeline(facts.OfCommunity(20), page.Top), v.Timeline(facts.OfCommunity(21), page.Top))
}

const (
	insertCommunities = `INSERT INTO communities (id, slug, name, description, is_private) VALUES (20, 'a', 'A', '', false), (21, 'b', 'B', '', false);`
	insertRepost      = `INSERT INTO reposts (user_id, post_id) VALUES (3, 10);`
	insertMember      = `INSERT INTO community_members (community_id, user_id, joined_at) VALUES (20, 2, now());`
)

func TestAnOperatorsOwnStatementsReachAWarmServer(t *testing.T) {
	base := provideFacts(t)
	base.Exec(insertCommunities)
	barrier := base.newBarrier()
	before := readFacts(t, barrier, everyFact)
	// Each statement builds on those before it.
	for _, statement := range []string{
		`INSERT INTO users (id, subject, handle, display_name, bio, is_private) VALUES (4, 's4', 'P4', 'P', '', false)`,
		`UPDATE users SET subject = 'new' WHERE id = 4`,
		`UPDATE users SET handle = 'New' WHERE id = 4`,
		`UPDATE users SET is_private = true WHERE id = 4`,
		`UPDATE users SET version = 7 WHERE id = 4`,
		`UPDATE users SET stamp = 7 WHERE id = 4`,
		`UPDATE users SET audience_revision = 7 WHERE id = 4`,
		`UPDATE users SET follower_count = 7 WHERE id = 4`,
		`UPDATE users SET following_count = 7 WHERE id = 4`,
		`UPDATE users SET status = 'DELETED' WHERE id = 4`,
		`DELETE FROM users WHERE id = 4`,
		`UPDATE users SET subject = CASE id WHEN 3 THEN NULL ELSE 's4' END WHERE id IN (2, 3)`,
		`UPDATE users SET status = 'SUSPENDED' WHERE id = 1`,
		`UPDATE users SET status = 'ACTIVE' WHERE id = 1`,

		`INSERT INTO posts (id, author_id, community_id, status, visibility, published_at, text, media, mentions, hashtags) VALUES
			(11, 1, 20, 'PUBLISHED', 'COMMUNITY', now(), '', '[]', '[]', '{}'), (12, 1, NULL, 'PUBLISHED', 'PUBLIC', now(), '', '[]', '[]', '{}')`,
		`UPDATE posts SET community_id = 21 WHERE id = 11`,
		`UPDATE posts SET published_at = '2020-01-01' WHERE id = 11`,
		`UPDATE posts SET status = 'TRASHED' WHERE id = 11`,
		`UPDATE posts SET community_id = 20 WHERE id = 11`,
		`UPDATE posts SET author_id = 3 WHERE id = 12`,
		`UPDATE posts SET published_at = '2020-01-01' WHERE id = 12`,
		`UPDATE posts SET visibility = 'PRIVATE' WHERE id = 12`,
		`UPDATE posts SET visibility = 'PUBLIC' WHERE id = 12`,
		`UPDATE posts SET root_id = 10, parent_id = 10 WHERE id = 12`,
		`UPDATE posts SET status = 'TRASHED' WHERE id = 12`,
		`UPDATE posts SET written_for = 'FOLLOWERS' WHERE id = 12`,
		`UPDATE posts SET private_at = now() WHERE id = 12`,
		`UPDATE posts SET edited_at = now() WHERE id = 12`,
		`UPDATE posts SET published_in = '7' WHERE id = 12`,
		`UPDATE posts SET version = 7 WHERE id = 12`,
		`UPDATE posts SET stamp = 7 WHERE id = 12`,
		`UPDATE posts SET audience_revision = 7 WHERE id = 12`,
		`UPDATE posts SET is_hidden = true WHERE id = 12`,
		`DELETE FROM posts WHERE id = 12`,
		`UPDATE posts SET reply_policy = 'MENTIONED' WHERE id = 10`,
		`UPDATE posts SET mentions = '[{"userId": 2}]' WHERE id = 10`,

		`INSERT INTO post_counts VALUES (10, 0, 1, 1, 1), (10, 1, 2, 1, 1)`,
		`UPDATE post_counts SET likes = 1`,
		`UPDATE post_counts SET replies = 7`,
		`UPDATE post_counts SET reposts = 7`,
		`UPDATE post_counts SET post_id = 11 WHERE slot = 1`,
		`DELETE FROM post_counts`,

		insertRepost,
		`UPDATE reposts SET user_id = 2`,
		`UPDATE reposts SET post_id = 11`,
		`UPDATE reposts SET created_at = '2020-01-01'`,
		`UPDATE reposts SET ended_at = now()`,
		`UPDATE reposts SET created_in = '7'`,
		`DELETE FROM reposts`,

		// Whether a follow was approved matters only for a post from before it.
		`UPDATE posts SET private_at = '2020-01-01' WHERE id = 10`,
		`UPDATE follows SET created_at = '2021-01-01'`,
		`UPDATE follows SET accepted_at = NULL`,
		`UPDATE follows SET followee_id = 3`,
		`UPDATE follows SET follower_id = 1`,
		`DELETE FROM follows`,
		followAgain,

		`INSERT INTO blocks (blocker_id, blocked_id) VALUES (1, 2)`,
		`UPDATE blocks SET blocker_id = blocked_id, blocked_id = blocker_id`,
		`UPDATE blocks SET blocker_id = 3`,
		`UPDATE blocks SET blocked_id = 2`,
		`DELETE FROM blocks`,

		`INSERT INTO mutes (muter_id, muted_id) VALUES (2, 1)`,
		`UPDATE mutes SET muted_id = 3`,
		`UPDATE mutes SET muter_id = 1`,
		`DELETE FROM mutes`,

		`INSERT INTO muted_words (user_id, folded, phrase) VALUES (2, 'a', 'a')`,
		`UPDATE muted_words SET folded = 'b'`,
		`UPDATE muted_words SET ends_at = now()`,
		`UPDATE muted_words SET user_id = 3`,
		`DELETE FROM muted_words`,
		`INSERT INTO muted_threads (user_id, root_id) VALUES (2, 10)`,
		`UPDATE muted_threads SET root_id = 11`,
		`UPDATE muted_threads SET ends_at = now()`,
		`DELETE FROM muted_threads`,

		`INSERT INTO moderation_actions (id, kind, subject, user_id, community_id, authority) VALUES (1, 'BAN', 'user_2', 2, 20, 'ADMIN');
			INSERT INTO sanctions VALUES (1, 'BAN', 'user_2', 2, 20, NULL, now())`,
		`UPDATE sanctions SET community_id = 21`,
		`UPDATE sanctions SET user_id = 3`,
		`UPDATE sanctions SET kind = 'TAKE_DOWN'`,

		`UPDATE posts SET status = 'PUBLISHED' WHERE id = 11`,
		`UPDATE communities SET is_taken_down = true`,
		`UPDATE communities SET is_taken_down = false`,
		`UPDATE communities SET is_private = true`,
		`UPDATE communities SET audience_revision = 7`,
		`INSERT INTO community_openings (community_id, user_id) VALUES (20, 1)`,
		`UPDATE community_openings SET user_id = 2`,
		`UPDATE community_openings SET opened_at = '2020-01-01'`,
		`UPDATE community_openings SET community_id = 21`,
		`UPDATE community_openings SET community_id = 20`,
		`DELETE FROM community_openings`,

		insertMember,
		`UPDATE community_members SET role = 'MODERATOR'`,
		`UPDATE community_members SET joined_at = '2020-01-01'`,
		`UPDATE community_members SET admitted_by = 1`,
		`UPDATE community_members SET community_id = 21`,
		`UPDATE community_members SET user_id = 3`,
		`DELETE FROM community_members`,
	} {
		base.Exec(statement)
		after := readFacts(t, base.newBarrier(), everyFact)
		require.NotEqual(t, before, after, "%s changes no fact", statement)
		require.Equal(t, after, readFacts(t, barrier, everyFact), statement)
		before = after
	}
}

func TestAnUpdateThatChangesNoFactLogsNothing(t *testing.T) {
	base := provideFacts(t)
	base.Exec(insertCommunities + insertRepost + insertMember + `INSERT INTO post_counts VALUES (10, 0, 1, 1, 1);
		INSERT INTO blocks VALUES (1, 3); INSERT INTO mutes VALUES (1, 3); INSERT INTO community_openings VALUES (20, 1); DELETE FROM fact_changes`)
	for _, update := range []string{
		`users SET bio = 'new', handle = upper(handle), status = status`,
		`posts SET is_answered = true, visibility = visibility`,
		`post_counts SET slot = 1`,
		`reposts SET ended_at = NULL`,
		`follows SET id = DEFAULT`,
		`blocks SET created_at = now()`,
		`mutes SET created_at = now()`,
		`communities SET member_count = 7, description = 'new'`,
		`community_openings SET opened_at = opened_at`,
		`community_members SET created_at = now()`,
	} {
		require.Positive(t, base.Number(`WITH updated AS (UPDATE `+update+` RETURNING 1) SELECT count(*) FROM updated`), update)
		require.Empty(t, base.Texts(`SELECT kind FROM fact_changes`), update)
	}
}
