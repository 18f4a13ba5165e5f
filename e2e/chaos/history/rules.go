package history

import (
	"slices"
	"strings"
	"time"
)

// These are the rules of who sees what. Where the order of events is unknown, maybe errs toward yes and surely toward no.

func (f facts) exists(how mode, post string, read Span) bool {
	return f.isSet(how, Fact{Kind: Text, A: post}, read)
}

func (f facts) isPublished(how mode, post string, read Span) bool {
	return f.exists(how, post, read) && f.stands(how, post, read)
}

func (f facts) stands(how mode, post string, read Span) bool {
	return f.isNot(how, Trashed, post, read) && f.isNot(how, TakenDown, post, read)
}

func (f facts) isActive(how mode, person string, read Span) bool {
	return f.isNot(how, Suspended, person, read) && f.isNot(how, Deleted, person, read)
}

func (f facts) wasEverAway(person string, read Span) bool {
	return f.ever(Fact{Kind: Suspended, A: person}, Yes, read) || f.ever(Fact{Kind: Deleted, A: person}, Yes, read)
}

func (f facts) root(post Creation) Creation {
	for post.Parent != "" {
		post = f.posts[post.Parent]
	}
	return post
}

// circle returns the fact that puts a viewer inside a thread's audience: that they are in its community, or follow its root's author.
func circle(viewer string, root Creation) Fact {
	if root.Community != "" {
		return Fact{Member, viewer, root.Community}
	}
	return Fact{Follows, viewer, root.Author}
}

func (f facts) moderates(viewer string, post Creation) bool {
	return f.owners[f.root(post).Community] == viewer
}

func (f facts) unblocked(how mode, a, b string, read Span) bool {
	return f.is(how, Fact{Blocks, a, b}, No, read) && f.is(how, Fact{Blocks, b, a}, No, read)
}

func (f facts) unblockedIn(how mode, viewer string, post Creation, read Span) bool {
	return f.unblocked(how, viewer, post.Author, read) && f.unblocked(how, viewer, f.root(post).Author, read)
}

// sees is the rule for lists. Authors can open their own trashed posts, but lists do not show them.
func (f facts) sees(how mode, viewer string, post Creation, listed bool, read Span) bool {
	if viewer == post.Author && !listed {
		return f.exists(how, post.Post, read)
	}
	return f.isPublished(how, post.Post, read) && (viewer == post.Author ||
		f.admits(how, viewer, post, read) && (f.moderates(viewer, post) || f.unblockedIn(how, viewer, post, read)) &&
			(f.isNot(how, Hidden, post.Post, read) || how == maybe && f.moderates(viewer, post)))
}

// opens is the rule for a post that is asked for by its id.
func (f facts) opens(how mode, viewer string, post Creation, read Span) bool {
	return f.sees(how, viewer, post, false, read) ||
		f.moderates(viewer, post) && f.exists(how, post.Post, read) && f.isNot(how, Trashed, post.Post, read) && f.isNot(how, Deleted, post.Author, read)
}

// takesPart is the rule for a reply, a reaction and a notification, for which neither authorship nor moderation is enough.
// It assumes that the post exists, so that it can be asked about the time of its creation too.
func (f facts) takesPart(how mode, viewer string, post Creation, read Span) bool {
	return f.stands(how, post.Post, read) && f.isNot(how, Hidden, post.Post, read) && f.admits(how, viewer, post, read) && f.unblockedIn(how, viewer, post, read)
}

// admits reports whether a viewer is in the audience that a thread has now, and in those that its root and the post were written for.
func (f facts) admits(how mode, viewer string, post Creation, read Span) bool {
	root := f.root(post)
	if post.Parent != "" && !f.stands(how, root.Post, read) || !f.isActive(how, post.Author, read) || !f.isActive(how, root.Author, read) ||
		!f.is(how, Fact{Banned, viewer, root.Community}, No, read) {
		return false
	}
	if root.Community == "" && viewer == root.Author || f.moderates(viewer, root) {
		return true
	}
	inside := circle(viewer, root)
	isInside := f.isSet(how, inside, read)
	return holds(how, f.audiences(root, read), func(audience string) bool {
		return audience != "PRIVATE" && (isInside || audience != "FOLLOWERS" && !f.isPrivate(!how, inside.B, read))
	}) && f.wasWrittenFor(how, inside, root, read) && f.wasWrittenFor(how, inside, post, read)
}

func (f facts) audiences(root Creation, read Span) []string {
	return slices.DeleteFunc(f.values(Fact{Kind: Audience, A: root.Post}, read), func(audience string) bool { return audience == No })
}

// kept is the audience that a text was written for. The zero value is everyone.
type kept struct {
	few bool
	// private says that joining or following then needed approval. That was so no later than until.
	private bool
	until   time.Duration
}

// keptBy returns the audience that a post may have kept, or must have. An edit can narrow it, and a reply inherits its parent's.
func (f facts) keptBy(how mode, post Creation, read Span) (k kept) {
	root := f.root(post)
	// Whoever widens a thread or a community opens their own posts, though their replies to others may stay closed.
	canWiden := root.Community == "" && post.Author == root.Author
	if how == surely && (canWiden || f.moderates(post.Author, post)) {
		return k
	}
	if post.Parent != "" {
		k = f.keptBy(how, f.posts[post.Parent], read)
	}
	if canWiden {
		return k
	}
	host := circle("", root).B
	for _, write := range f.writes[Fact{Kind: Text, A: post.Post}] {
		if write.Begin > read.End {
			continue
		}
		if f.isPrivate(maybe, host, write.Span) {
			k.until = max(k.until, write.End)
		}
		if how == maybe || write.Span == post.Span {
			k.private = k.private || f.isPrivate(how, host, write.Span)
			k.few = k.few || k.private || holds(how, f.audiences(root, write.Span), func(audience string) bool { return audience == "FOLLOWERS" })
		}
	}
	return k
}

// wasWrittenFor excludes whoever joined or followed without approval after the text was written in private.
func (f facts) wasWrittenFor(how mode, inside Fact, post Creation, read Span) bool {
	k := f.keptBy(!how, post, read)
	if !k.few {
		return true
	}
	if isInside := f.isSet(how, inside, read); !isInside || !k.private {
		return isInside
	}
	// To ask again changes nothing, so any entry since the last exit may be the one that counts.
	entries, _ := f.findable(inside, read, func(write Write) bool { return write.Value == No })
	entries = slices.DeleteFunc(entries, func(write Write) bool { return write.Value == No })
	if how == maybe {
		return holds(maybe, entries, func(entry Write) bool { return entry.Value == Approved || entry.Begin <= k.until })
	}
	return holds(surely, entries, func(entry Write) bool { return entry.Value == Approved }) ||
		f.isSet(surely, inside, Span{f.root(post).Begin, read.End})
}

// readsList is the rule for the posts of an account, or of a community, as a list.
func (f facts) readsList(how mode, read Read) bool {
	inside := Fact{Follows, read.Viewer, read.Of}
	if read.Surface == Community {
		inside.Kind = Member
	}
	return f.is(how, Fact{Banned, read.Viewer, read.Of}, No, read.Span) &&
		(read.Viewer == read.Of || !f.isPrivate(!how, read.Of, read.Span) || f.isSet(how, inside, read.Span))
}

// unmuted is the further rule for feeds, search and the inbox.
func (f facts) unmuted(how mode, viewer string, post Creation, read Span) bool {
	isOff := func(kind Kind, subject string) bool { return f.is(how, Fact{kind, viewer, subject}, No, read) }
	return viewer == post.Author || isOff(Mutes, post.Author) && isOff(MutesThread, f.root(post).Post) &&
		holds(how, f.values(Fact{Kind: Text, A: post.Post}, read), func(text string) bool {
			topic, _, _ := strings.Cut(text, " ")
			return isOff(MutesWord, topic)
		})
}

// hears is the rule for the actors of a notification, and for the reposters in a feed.
func (f facts) hears(how mode, viewer, actor string, read Span) bool {
	return f.unblocked(how, viewer, actor, read) && f.is(how, Fact{Mutes, viewer, actor}, No, read) && f.isActive(how, actor, read)
}
