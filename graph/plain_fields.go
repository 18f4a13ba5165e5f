package graph

import (
	"bytes"
	"strconv"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/feed"
	"github.com/refract/refract/readers/gate"
)

// A test holds these to what gqlgen would write.
var (
	plainPost = &plainObject[gate.Post]{"Post", map[string]plainField[gate.Post]{
		"id":                 leaf(writeString, (*gate.Post).GlobalID),
		"author":             child(plainUser, func(p *gate.Post) *gate.User { return p.Author }),
		"text":               leaf(writeString, func(p *gate.Post) string { return p.Text }),
		"contentWarning":     optional(writeString, func(p *gate.Post) *string { return p.ContentWarning }),
		"attributes":         optional(writeJSON, func(p *gate.Post) *string { return p.Attributes }),
		"media":              children(plainMedia, func(p *gate.Post) []social.Media { return p.Media }),
		"hashtags":           leaf(writeStrings, func(p *gate.Post) []string { return p.Hashtags }),
		"status":             leaf(writeString, func(p *gate.Post) social.PostStatus { return p.Status }),
		"visibility":         leaf(writeString, func(p *gate.Post) social.Visibility { return p.Visibility }),
		"version":            leaf(writeInt, func(p *gate.Post) int64 { return p.Version }),
		"createdAt":          leaf(writeDateTime, func(p *gate.Post) time.Time { return p.CreatedAt }),
		"publishedAt":        optional(writeDateTime, func(p *gate.Post) *time.Time { return p.PublishedAt }),
		"editedAt":           optional(writeDateTime, func(p *gate.Post) *time.Time { return p.EditedAt }),
		"trashedAt":          optional(writeDateTime, func(p *gate.Post) *time.Time { return p.TrashedAt }),
		"likeCount":          leaf(writeInt, func(p *gate.Post) int { return p.LikeCount }),
		"replyCount":         leaf(writeInt, func(p *gate.Post) int { return p.ReplyCount }),
		"repostCount":        leaf(writeInt, func(p *gate.Post) int { return p.RepostCount }),
		"viewerHasLiked":     leaf(writeBool, func(p *gate.Post) bool { return p.ViewerHasLiked }),
		"viewerHasReposted":  leaf(writeBool, func(p *gate.Post) bool { return p.ViewerHasReposted }),
		"viewerHasFavorited": leaf(writeBool, func(p *gate.Post) bool { return p.ViewerHasFavorited }),
	}}
	plainUser = &plainObject[gate.User]{"User", map[string]plainField[gate.User]{
		"id":                 leaf(writeString, (*gate.User).GlobalID),
		"handle":             leaf(writeString, func(u *gate.User) string { return u.Handle }),
		"displayName":        leaf(writeString, func(u *gate.User) string { return u.DisplayName }),
		"bio":                leaf(writeString, func(u *gate.User) string { return u.Bio }),
		"attributes":         optional(writeJSON, func(u *gate.User) *string { return u.Attributes }),
		"avatarUrl":          optional(writeString, func(u *gate.User) *string { return u.AvatarURL }),
		"avatarThumbnailUrl": optional(writeString, func(u *gate.User) *string { return u.AvatarThumbnailURL }),
		"isPrivate":          leaf(writeBool, func(u *gate.User) bool { return u.IsPrivate }),
		"isSuspended":        optional(writeBool, (*gate.User).IsSuspended),
		"createdAt":          leaf(writeDateTime, func(u *gate.User) time.Time { return u.CreatedAt }),
		"followerCount":      leaf(writeInt, func(u *gate.User) int { return u.FollowerCount }),
		"followingCount":     leaf(writeInt, func(u *gate.User) int { return u.FollowingCount }),
		"viewerFollowState":  leaf(writeString, func(u *gate.User) social.FollowState { return u.ViewerFollowState }),
		"viewerHasBlocked":   leaf(writeBool, func(u *gate.User) bool { return u.ViewerHasBlocked }),
		"viewerHasMuted":     leaf(writeBool, func(u *gate.User) bool { return u.ViewerHasMuted }),
	}}
	plainMedia = &plainObject[social.Media]{"Media", map[string]plainField[social.Media]{
		"kind":         leaf(writeString, func(m *social.Media) social.MediaKind { return m.Kind }),
		"url":          leaf(writeString, func(m *social.Media) string { return m.URL }),
		"thumbnailUrl": optional(writeString, func(m *social.Media) *string { return m.ThumbnailURL }),
		"blurhash":     optional(writeString, func(m *social.Media) *string { return m.Blurhash }),
		"uploadId":     optional(writeString, func(m *social.Media) *string { return m.UploadID }),
		"status":       leaf(writeString, (*social.Media).Status),
		"altText":      optional(writeString, func(m *social.Media) *string { return m.AltText }),
		"width":        optional(writeInt, func(m *social.Media) *int { return m.Width }),
		"height":       optional(writeInt, func(m *social.Media) *int { return m.Height }),
	}}
	plainFeedEdge = &plainObject[feed.FeedEdge]{"FeedEdge", map[string]plainField[feed.FeedEdge]{
		"cursor": leaf(writeString, (*feed.FeedEdge).Cursor),
		"node":   child(plainPost, func(e *feed.FeedEdge) *gate.Post { return e.Node }),
		"reason": leaf(writeString, func(e *feed.FeedEdge) feed.FeedReason { return e.Reason }),
	}}
	plainPostEdge = edgeOf("PostEdge", plainPost)
	plainUserEdge = edgeOf("UserEdge", plainUser)
)

func edgeOf[N any](name string, node *plainObject[N]) *plainObject[page.Edge[*N]] {
	return &plainObject[page.Edge[*N]]{name, map[string]plainField[page.Edge[*N]]{
		"cursor": leaf(writeString, (*page.Edge[*N]).Cursor),
		"node":   child(node, func(e *page.Edge[*N]) *N { return e.Node }),
	}}
}

func leaf[T, V any](write func(*bytes.Buffer, V), get func(*T) V) plainField[T] {
	field := func(answer *bytes.Buffer, parent *T) { write(answer, get(parent)) }
	return func(*graphql.OperationContext, ast.SelectionSet) writer[*T] { return field }
}

func optional[T, V any](write func(*bytes.Buffer, V), get func(*T) *V) plainField[T] {
	return leaf(func(answer *bytes.Buffer, value *V) {
		if value == nil {
			answer.WriteString("null")
		} else {
			write(answer, *value)
		}
	}, get)
}

// child is for an object that is never null.
func child[T, V any](object *plainObject[V], get func(*T) *V) plainField[T] {
	return nested(object, func(answer *bytes.Buffer, parent *T, s *selection[V]) { s.writeWhole(answer, get(parent)) })
}

func children[T, V any](object *plainObject[V], get func(*T) []V) plainField[T] {
	return nested(object, func(answer *bytes.Buffer, parent *T, s *selection[V]) {
		writeList(answer, get(parent), func(answer *bytes.Buffer, value V) { s.writeWhole(answer, &value) })
	})
}

func nested[T, V any](object *plainObject[V], write func(*bytes.Buffer, *T, *selection[V])) plainField[T] {
	return func(operation *graphql.OperationContext, asked ast.SelectionSet) writer[*T] {
		s := object.selected(operation, asked)
		if len(s.others) > 0 {
			return nil
		}
		return func(answer *bytes.Buffer, parent *T) { write(answer, parent, s) }
	}
}

func writeList[V any](answer *bytes.Buffer, values []V, write func(*bytes.Buffer, V)) {
	answer.WriteByte('[')
	for i, value := range values {
		if i > 0 {
			answer.WriteByte(',')
		}
		write(answer, value)
	}
	answer.WriteByte(']')
}

func writeStrings(answer *bytes.Buffer, texts []string) { writeList(answer, texts, writeString) }

func writeInt[N int | int64](answer *bytes.Buffer, number N) {
	answer.Write(strconv.AppendInt(answer.AvailableBuffer(), int64(number), 10))
}

func writeBool(answer *bytes.Buffer, value bool) { answer.WriteString(strconv.FormatBool(value)) }

func writeDateTime(answer *bytes.Buffer, t time.Time) {
	answer.Write(t.UTC().AppendFormat(answer.AvailableBuffer(), `"`+dateTimeLayout+`"`))
}

func writeJSON(answer *bytes.Buffer, spelling string) { answer.WriteString(spelling) }
