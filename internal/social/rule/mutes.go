package rule

import (
	"cmp"
	"slices"

	"github.com/refract/refract/internal/social"
)

// Mutes is the words and threads that a viewer has muted. Threads are in the order of their ids.
type Mutes struct {
	Words   []MutedWord
	Threads []MutedThread
}

type MutedWord struct {
	Folded string
	Until  Instant
}

type MutedThread struct {
	RootID social.PostID
	Until  Instant
}

// Muting is what a viewer has muted of one post.
type Muting struct {
	IsOwn, Author, Thread, Word bool
}

// HidesFromLists is for feeds and search, which keep the viewer's own posts.
func (m Muting) HidesFromLists() bool { return !m.IsOwn && (m.Author || m.Thread || m.Word) }

// HidesFromInbox is for a notification about the post. One from a muted person is withdrawn by its actor instead.
func (m Muting) HidesFromInbox() bool { return m.Thread || m.Word }

// On judges a post that exists. Words count only in one that the viewer can see, or muting would be a way to guess what a hidden one says.
func (m Mutes) On(id social.PostID, c Case, v Verdict, now Instant, content func() social.Content) Muting {
	muting := Muting{IsOwn: c.Post.AuthorID == c.Viewer, Author: c.ToAuthor.Mutes, Thread: m.Thread(cmp.Or(c.Post.RootID, id)) > now}
	if !muting.IsOwn && v.HiddenAs == "" && m.HasWords(now) {
		wording := content().Wording()
		muting.Word = slices.ContainsFunc(m.Words, func(word MutedWord) bool { return word.Until > now && wording.Holds(word.Folded) })
	}
	return muting
}

func (m Mutes) HasWords(now Instant) bool {
	return slices.ContainsFunc(m.Words, func(word MutedWord) bool { return word.Until > now })
}

// Thread returns when a thread's mute ends. That is Always, which lies before every other instant, if it has none.
func (m Mutes) Thread(root social.PostID) (until Instant) {
	if i, ok := slices.BinarySearchFunc(m.Threads, root, func(t MutedThread, id int64) int { return cmp.Compare(t.RootID, id) }); ok {
		return m.Threads[i].Until
	}
	return Always
}
