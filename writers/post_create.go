package writers

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/spam"
	"github.com/refract/refract/writers/txn"
)

// Posts writes posts and replies.
type Posts struct {
	DB     *pg.DB
	Shared *txn.Shared
	Limits spam.Limits
	Terms  *Terms
	Hosts  social.Hosts
}

// NewPost is a post to be created.
type NewPost struct {
	social.Content
	// Visibility defaults to the community, or without one to everyone.
	Visibility  *social.Visibility
	CommunityID *social.CommunityID
	QuotedID    *social.PostID
	Draft       bool
	ReplyPolicy social.ReplyPolicy `json:",omitzero"`
}

// Create publishes a post, or saves it as a draft. The idempotency key may be nil.
func (w Posts) Create(ctx context.Context, post NewPost, key *string) (social.PostID, error) {
	post.Visibility = new(lo.FromPtrOr(post.Visibility, social.DefaultVisibility(post.CommunityID != nil)))
	if err := cmp.Or(post.Check(), checkVisibility(*post.Visibility, post.CommunityID)); err != nil {
		return 0, err
	}
	as := txn.AsViewer
	if post.CommunityID == nil && post.QuotedID == nil && !slices.ContainsFunc(post.Tidy().Media, social.Media.IsUpload) { // those need round trips of their own, which the others would wait for
		as = w.Shared.AsViewerIn("posts")
	}
	return w.createOnce(ctx, as, txn.Attempt{Key: key, Operation: "createPost", Input: post}, post.Content, func(tx *txn.Tx) (row postRow, err error) {
		if post.CommunityID != nil {
			if err := requireMember(ctx, tx, *post.CommunityID); err != nil {
				return row, err
			}
		}
		if post.QuotedID != nil {
			if _, err := postToTakePartIn(ctx, tx, "quotedPostId", *post.QuotedID); err != nil {
				return row, err
			}
		}
		row = postRow{
			Status: social.Published, Visibility: *post.Visibility, WrittenFor: social.Public, CommunityID: post.CommunityID, QuotedID: post.QuotedID,
			ReplyPolicy: post.ReplyPolicy,
		}
		if post.Draft {
			row.Status = social.Draft
		}
		return row, nil
	})
}

// Reply answers a post that the viewer can see. The idempotency key may be nil.
func (w Posts) Reply(ctx context.Context, parentID social.PostID, content social.Content, key *string) (social.PostID, error) {
	if err := content.Check(); err != nil {
		return 0, err
	}
	attempt := txn.Attempt{Key: key, Operation: "createReply", Input: []any{parentID, content}}
	return w.createOnce(ctx, txn.AsViewer, attempt, content, func(tx *txn.Tx) (row postRow, err error) {
		gated, err := postToReplyTo(ctx, tx, parentID)
		if err != nil {
			return row, err
		}
		places, err := db.New(tx).PlacesInThreads(ctx, []int64{parentID})
		if err != nil {
			return row, err
		}
		return replyRow(tx.Viewer, gated, places[0]), countReply(ctx, tx, parentID, tx.Viewer, true)
	})
}

func replyRow(author social.UserID, parent judgedPost, place db.PlacesInThreadsRow) postRow {
	ancestors, audience := slices.Concat(place.AncestorIDs, []int64{parent.ID}), audienceOfReply(author, parent, place)
	return postRow{
		Status: social.Published, Visibility: social.Public, WrittenFor: audience.writtenFor, PrivateAt: audience.privateAt, CommunityID: place.CommunityID,
		ParentID: &parent.ID, RootID: cmp.Or(place.RootID, &parent.ID), AncestorIDs: ancestors[max(0, len(ancestors)-social.MaxAncestors):],
		isPrivate: parent.Audience.Of == social.Private,
	}
}

// createOnce counts, screens and inserts a post, whose place is decided inside the transaction.
func (w Posts) createOnce(
	ctx context.Context, as txn.Runner, attempt txn.Attempt, content social.Content, place func(*txn.Tx) (postRow, error),
) (social.PostID, error) {
	content, wording := content.Tidy(), content.Wording()
	if excess := w.Limits.Write(ctx, content, wording); excess != nil {
		if attempt.Key == nil {
			return 0, excess
		}
		// A retry still gets the post that its first try made.
		return txn.CreateOnce(ctx, txn.AsViewer, w.DB, attempt, func(*txn.Tx) (int64, error) { return 0, excess })
	}
	return txn.CreateOnce(ctx, as, w.DB, attempt, func(tx *txn.Tx) (int64, error) {
		row, err := place(tx)
		if err != nil {
			return 0, err
		}
		id, err := w.insertPost(ctx, tx, row, content)
		if err != nil {
			return 0, err
		}
		return id, w.Terms.screen(ctx, tx, screened{
			id: id, version: firstVersion, community: lo.FromPtr(row.CommunityID), content: content, wording: wording,
			isShown: row.Status == social.Published && row.Visibility != social.Private && !row.isPrivate,
		})
	})
}

// postRow is a new post, under the names of its columns.
type postRow struct {
	ID             social.PostID       `json:"id"`
	AuthorID       social.UserID       `json:"author_id"`
	Status         social.PostStatus   `json:"status"`
	Visibility     social.Visibility   `json:"visibility"`
	WrittenFor     social.Visibility   `json:"written_for"`
	PrivateAt      *time.Time          `json:"private_at,omitempty"`
	CommunityID    *social.CommunityID `json:"community_id,omitempty"`
	QuotedID       *social.PostID      `json:"quoted_id,omitempty"`
	ParentID       *social.PostID      `json:"parent_id,omitempty"`
	RootID         *social.PostID      `json:"root_id,omitempty"`
	AncestorIDs    []social.PostID     `json:"ancestor_ids,omitempty"`
	Text           string              `json:"text"`
	Media          []social.Media      `json:"media,omitempty"`
	Mentions       []social.Mention    `json:"mentions"`
	Hashtags       []string            `json:"hashtags,omitempty"`
	ContentWarning *string             `json:"content_warning,omitempty"`
	Attributes     *string             `json:"attributes,omitempty"`
	ReplyPolicy    social.ReplyPolicy  `json:"reply_policy,omitempty"`
	CreatedAt      *time.Time          `json:"created_at,omitempty"`
	EditedAt       *time.Time          `json:"edited_at,omitempty"`
	// isPrivate is set for a reply in a thread that nobody else sees.
	isPrivate bool
}

func (w Posts) insertPost(ctx context.Context, tx *txn.Tx, row postRow, content social.Content) (_ social.PostID, err error) {
	row.AuthorID, row.Text, row.ContentWarning, row.Attributes = tx.Viewer, content.Text, content.ContentWarning, content.Attributes
	if row.ID, err = newPostID(ctx, tx); err != nil {
		return 0, err
	}
	if row.Media, err = w.attach(ctx, tx, row.ID, content.Media, nil); err != nil {
		return 0, err
	}
	if row.Mentions, row.Hashtags, err = readMarkup(ctx, tx, content.Text, nil); err != nil {
		return 0, err
	}
	row.insert(tx)
	return row.ID, nil
}

func (row postRow) insert(tx *txn.Tx) {
	name := map[social.PostStatus]event.Name{social.Published: event.PostPublished, social.Draft: event.PostDrafted, social.Trashed: event.PostDeleted}[row.Status]
	tx.Emit(event.Posts.New(name, ident.Post.Format(row.ID), firstVersion))
	txn.AtCommit(tx, row, func(ctx context.Context, conn pg.Conn, rows []postRow) error {
		return db.New(conn).InsertPosts(ctx, lo.Must(json.Marshal(rows)))
	})
}

const firstVersion = 1

// newPostID is not left to PostgreSQL, so that the insert can travel with the commit.
func newPostID(ctx context.Context, tx *txn.Tx) (social.PostID, error) {
	if chosen := ident.Chosen(ctx); chosen != nil {
		if isTaken, err := db.New(tx).PostExists(ctx, *chosen); err != nil || !isTaken {
			return *chosen, err
		}
	}
	return ident.Random(), nil
}

func checkVisibility(visibility social.Visibility, community *social.CommunityID) error {
	if (visibility == social.InCommunity) != (community != nil) {
		return fault.BadInput("visibility", "a post is COMMUNITY if it has a community, and only then")
	}
	return nil
}

func requireMember(ctx context.Context, tx *txn.Tx, community social.CommunityID) error {
	viewer, err := membershipOf(ctx, tx, community, tx.Viewer)
	if err != nil || viewer.role != "" && !viewer.isGone {
		return err
	}
	if c, err := lockCommunity(ctx, tx, "communityId", community); err != nil || c.row.IsTakenDown {
		return cmp.Or(err, fault.NotFound("communityId", "community"))
	}
	return fault.Forbidden("only members can post in a community")
}
