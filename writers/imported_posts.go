package writers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/facts"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/handles"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// ImportedPost has zero for a parent, a quoted post or a community that it lacks. Those that it has must be committed.
type ImportedPost struct {
	Imported
	social.Content
	Author, Parent, Quoted, Community int64
	Status                            social.PostStatus
	// Visibility is empty if the record gives none.
	Visibility  social.Visibility
	ReplyPolicy social.ReplyPolicy
	PublishedAt time.Time
	EditedAt    *time.Time
}

func judgeForAnyone(ctx context.Context, tx *txn.Tx, ids []social.PostID) (map[social.PostID]judgedPost, error) {
	return facts.Load(ctx, tx.Conn, func(v *facts.View) map[social.PostID]judgedPost {
		return lo.SliceToMap(ids, func(id social.PostID) (social.PostID, judgedPost) { return id, judgedPost{v.Judge(0, id), v.Latest()} })
	})
}

func checkWasPublished(field string, post judgedPost) error {
	if !post.Exists() || post.Post.Status == social.Draft || post.Post.Status == social.Erased {
		return fault.Conflict("", "its %s is a draft, or has been erased here", field)
	}
	return nil
}

// surroundings is what a batch of posts refers to.
type surroundings struct {
	posts          map[social.PostID]judgedPost
	places         map[social.PostID]db.PlacesInThreadsRow
	holders        map[string]social.UserID
	mayHaveWidened []social.PostID
}

func (Importer) Posts(ctx context.Context, tx *txn.Tx, posts []*ImportedPost) error {
	posts, err := refuseDeleted(ctx, posts, db.New(tx).HoldPeople, func(p *ImportedPost) []int64 { return []int64{p.Author} })
	if err != nil {
		return err
	}
	mentions, hashtags := make([][]social.Mention, len(posts)), make([][]string, len(posts))
	for i, post := range posts {
		mentions[i], hashtags[i] = social.ReadMarkup(post.Text)
	}
	around, err := surroundingsOf(ctx, tx, posts, slices.Concat(mentions...))
	if err != nil {
		return err
	}
	replies, told := db.CountEachParams{Replies: 1}, db.RecordAsToldParams{}
	for i, post := range posts {
		row, refusal := around.place(post)
		if post.Refusal = refusal; refusal != nil {
			continue
		}
		post.ID = ident.Random()
		row.ID, row.AuthorID, row.Status, row.CreatedAt, row.EditedAt = post.ID, post.Author, post.Status, &post.PublishedAt, post.EditedAt
		row.Text, row.Media, row.ContentWarning, row.Attributes = post.Text, post.Media, post.ContentWarning, post.Attributes
		row.Mentions, row.Hashtags = mentionsOf(mentions[i], around.holders), hashtags[i]
		row.insert(tx)
		if post.Parent != 0 && post.Status == social.Published {
			replies.Posts, replies.Users = append(replies.Posts, post.Parent), append(replies.Users, post.Author)
		}
		around.noteAddressees(&told, row)
	}
	return cmp.Or(db.New(tx.Deferred()).CountEach(ctx, replies), db.New(tx.Deferred()).RecordAsTold(ctx, told))
}

func surroundingsOf(ctx context.Context, tx *txn.Tx, posts []*ImportedPost, mentions []social.Mention) (s surroundings, err error) {
	parents := lo.Compact(xslices.Map(posts, func(p *ImportedPost) int64 { return p.Parent }))
	quoted := lo.Compact(xslices.Map(posts, func(p *ImportedPost) int64 { return p.Quoted }))
	if s.posts, err = judgeForAnyone(ctx, tx, slices.Concat(parents, quoted)); err != nil {
		return s, err
	}
	if s.holders, err = handles.Resolve(ctx, tx, lo.Uniq(xslices.Map(mentions, func(m social.Mention) string { return m.Handle }))...); err != nil {
		return s, err
	}
	if s.mayHaveWidened, err = db.New(tx).MayHaveWidened(ctx, parents); err != nil {
		return s, err
	}
	places, err := db.New(tx).PlacesInThreads(ctx, parents)
	s.places = lo.KeyBy(places, func(place db.PlacesInThreadsRow) social.PostID { return place.ID })
	return s, err
}

// place gives a post its thread and its audience.
func (s surroundings) place(post *ImportedPost) (postRow, error) {
	if post.Parent == 0 {
		row := postRow{WrittenFor: social.Public, CommunityID: lo.EmptyableToPtr(post.Community), QuotedID: lo.EmptyableToPtr(post.Quoted), ReplyPolicy: post.ReplyPolicy}
		row.Visibility = cmp.Or(post.Visibility, social.DefaultVisibility(post.Community != 0))
		if post.Quoted != 0 {
			return row, checkWasPublished("quoted post", s.posts[post.Quoted])
		}
		return row, nil
	}
	parent := s.posts[post.Parent]
	if err := checkWasPublished("parent", parent); err != nil {
		return postRow{}, err
	}
	if post.Community != 0 && post.Community != parent.Post.CommunityID {
		return postRow{}, fault.Conflict("", "its parent is not in that community")
	}
	if parent.Audience.Of == social.Public && post.Author != parent.Root.AuthorID && slices.Contains(s.mayHaveWidened, post.Parent) {
		return postRow{}, fault.Conflict("", "its thread has been changed or opened here, so the audience that it was written for is not known")
	}
	// A thread that only its host can see is narrower than any reply. Otherwise PUBLIC asks for nothing, and the rest must match.
	if wanted := cmp.Or(post.Visibility, social.Public); wanted != social.Public && wanted != parent.Shown && wanted != parent.Audience.Of && parent.Audience.Of != social.Private {
		return postRow{}, fault.Conflict("", "a reply has the audience of its thread, which is %s and not %s", parent.Audience.Of, wanted)
	}
	return replyRow(post.Author, parent, s.places[post.Parent]), nil
}

func (s surroundings) noteAddressees(told *db.RecordAsToldParams, row postRow) {
	note := func(kind social.NotificationKind, recipient social.UserID) {
		if recipient != row.AuthorID && row.Status != social.Draft {
			told.Recipients, told.Actors = append(told.Recipients, recipient), append(told.Actors, row.AuthorID)
			told.Kinds, told.Posts = append(told.Kinds, string(kind)), append(told.Posts, row.ID)
		}
	}
	for kind, other := range map[social.NotificationKind]*social.PostID{social.NotifyReply: row.ParentID, social.NotifyQuote: row.QuotedID} {
		if other != nil {
			note(kind, s.posts[*other].Post.AuthorID)
		}
	}
	for _, mention := range row.Mentions {
		note(social.NotifyMention, mention.UserID)
	}
}
