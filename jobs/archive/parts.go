package archive

import (
	"bufio"
	"fmt"
)

// part is one file of the archive. Its query takes the person's id. Other people and their posts appear as ids alone.
type part struct{ name, about, query string }

var parts = []part{
	{"profile.json", "Your profile.", `
		SELECT 'user_' || id AS id, subject AS "tokenSubject", handle, display_name AS "displayName", bio, avatar_url AS "avatarUrl", attributes::json,
		(SELECT 'post_' || post_id FROM pins WHERE user_id = $1) AS "pinnedPostId", is_private AS "isPrivate", status, created_at AS "createdAt" FROM users WHERE id = $1`},
	{"posts.json", "Your posts and replies, with drafts and the trash.", `
		SELECT 'post_' || id AS id, status, CASE WHEN root_id IS NULL THEN visibility END AS visibility, nullif(written_for, 'PUBLIC') AS "writtenFor",
		text, content_warning AS "contentWarning", attributes::json, media, CASE WHEN root_id IS NULL THEN reply_policy END AS "replyPolicy", is_hidden AS "isHidden",
		taken_down_by <> '' AS "isTakenDown", private_at IS NOT NULL AS "isWrittenInPrivate",
		'post_' || parent_id AS "parentId", 'post_' || root_id AS "rootId", 'post_' || quoted_id AS "quotedPostId", 'community_' || community_id AS "communityId",
		created_at AS "createdAt", published_at AS "publishedAt", edited_at AS "editedAt", trashed_at AS "trashedAt"
		FROM posts WHERE author_id = $1 AND status <> 'ERASED' ORDER BY created_at, posts.id`},
	{"post-versions.json", "What your posts said before you edited them.", `
		SELECT 'post_' || p.id AS "postId", v.version, v.text, v.content_warning AS "contentWarning", v.media, v.replaced_at AS "replacedAt"
		FROM posts p JOIN post_versions v ON v.post_id = p.id WHERE p.author_id = $1 AND p.status <> 'ERASED'`},
	{"likes.json", "The posts that you like.", `
		SELECT 'post_' || post_id AS "postId", created_at AS "likedAt" FROM likes WHERE user_id = $1`},
	{"reposts.json", "The posts that you have reposted.", `
		SELECT 'post_' || post_id AS "postId", created_at AS "repostedAt" FROM reposts WHERE user_id = $1 AND ended_at IS NULL`},
	{"favorites.json", "The posts that you have saved.", `
		SELECT 'post_' || post_id AS "postId", 'folder_' || folder_id AS "folderId", saved_at AS "savedAt"
		FROM favorites WHERE user_id = $1 AND removed_at IS NULL`},
	{"folders.json", "The folders of your favorites.", `
		SELECT 'folder_' || id AS id, name, created_at AS "createdAt" FROM favorite_folders WHERE user_id = $1`},
	{"history.json", "The posts that you have opened.", `
		SELECT 'post_' || post_id AS "postId", viewed_at AS "viewedAt" FROM visits WHERE user_id = $1`},
	{"following.json", "Whom you follow. Without acceptedAt, you have only asked.", `
		SELECT 'user_' || followee_id AS "userId", created_at AS "askedAt", accepted_at AS "acceptedAt"
		FROM follows WHERE follower_id = $1`},
	{"followers.json", "Who follows you, or has asked to.", `
		SELECT 'user_' || follower_id AS "userId", created_at AS "askedAt", accepted_at AS "acceptedAt"
		FROM follows WHERE followee_id = $1 AND accepted_at IS NOT NULL OR followee_id = $1 AND accepted_at IS NULL`},
	{"blocks.json", "Whom you have blocked.", `
		SELECT 'user_' || blocked_id AS "userId", created_at AS "blockedAt" FROM blocks WHERE blocker_id = $1`},
	{"muted-people.json", "Whom you have muted.", `
		SELECT 'user_' || muted_id AS "userId", created_at AS "mutedAt" FROM mutes WHERE muter_id = $1`},
	{"muted-words.json", "The words that you have muted.", `
		SELECT phrase, created_at AS "mutedAt", ends_at AS until FROM muted_words WHERE user_id = $1`},
	{"muted-threads.json", "The threads that you have muted.", `
		SELECT 'post_' || root_id AS "postId", created_at AS "mutedAt", ends_at AS until FROM muted_threads WHERE user_id = $1`},
	{"communities.json", "Your communities. Without joinedAt, you have only asked.", `
		SELECT 'community_' || community_id AS "communityId", role, created_at AS "askedAt", joined_at AS "joinedAt"
		FROM community_members WHERE user_id = $1`},
	{"invitations.json", "The communities that have invited you.", `
		SELECT 'community_' || community_id AS "communityId", created_at AS "invitedAt"
		FROM community_invitations WHERE user_id = $1`},
	{"invitations-by-you.json", "Whom you have invited.", `
		SELECT 'community_' || i.community_id AS "communityId", 'user_' || i.user_id AS "userId", i.created_at AS "invitedAt"
		FROM community_members m JOIN community_invitations i ON i.community_id = m.community_id AND i.invited_by = m.user_id WHERE m.user_id = $1`},
	{"notifications.json", "Your inbox.", `
		SELECT 'notification_' || id AS id, kind, actor_count AS "actorCount", is_read AS "isRead", occurred_at AS "occurredAt" FROM inbox_of($1)`},
	{"preferences.json", "Which notifications you want, where you have said so.", `
		SELECT kind, inbox, push, only_followed AS "onlyFromFollowed" FROM notification_preferences WHERE user_id = $1`},
	{"devices.json", "The browsers that get your pushes.", `
		SELECT split_part(endpoint, '/', 3) AS service, created_at AS "registeredAt" FROM push_devices WHERE user_id = $1`},
	{"reports.json", "Your reports and appeals.", `
		SELECT 'report_' || r.id AS id, r.subject AS "subjectId", f.reason, f.comment, f.filed_at AS "filedAt", r.outcome
		FROM report_filings f JOIN reports r ON r.id = f.report_id WHERE f.reporter_id = $1`},
	{"actions-against-you.json", "What moderators did. Their reasons are their own words, which the site shows you.", `
		SELECT 'action_' || id AS id, kind, subject AS "subjectId",
		occurred_at AS "occurredAt", ends_at AS until FROM moderation_actions WHERE user_id = $1 AND kind <> 'DISMISS'`},
	{"actions-by-you.json", "What you did as a moderator.", `
		SELECT 'action_' || id AS id, kind, subject AS "subjectId", reason, occurred_at AS "occurredAt", ends_at AS until
		FROM moderation_actions WHERE moderator_id = $1`},
	{"merchants.json", "The merchants that you belong to. Their bills and notes are theirs, and have an export of their own.", `
		SELECT 'merchant_' || merchant_id AS "merchantId", role
		FROM merchant_members WHERE user_id = $1`},
}

const guide = `Your data

Each file is a JSON list, in UTF-8. Times are in UTC. What you uploaded is in the folder media, by its id. Other media are links.
Nothing that other people wrote is here: they, their posts and communities appear as ids, which the site can open.

`

func writeGuide(w *bufio.Writer) error {
	_, _ = w.WriteString(guide)
	for _, p := range parts {
		_, _ = fmt.Fprintf(w, "%-26s%s\n", p.name, p.about)
	}
	return nil
}
