package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// world is the model: what has been done, with no thought for how it is stored.
type world struct {
	people      []*person
	communities []*community
	posts       []*post
	causes      []*cause
	actions     []*action
	reports     []*report
	// clock counts the mutations that succeeded, and orders what lists are sorted by.
	clock int
}

// since holds the time at which each key joined a set, and zero for any other key.
type since[K comparable] map[K]int

func (s since[K]) has(key K) bool { return s[key] > 0 }

// set leaves the time of a key that is already there.
func (s since[K]) set(key K, present bool, now int) {
	if !present {
		delete(s, key)
	} else if !s.has(key) {
		s[key] = now
	}
}

func (s since[K]) newestFirst() []K {
	return slices.SortedFunc(maps.Keys(s), func(a, b K) int { return cmp.Compare(s[b], s[a]) })
}

type person struct {
	id, handle                          string
	private, suspended, deleted, erased bool
	admin                               bool
	follows, asked, blocks, mutes       since[*person]
	likes, reposts, favorites, visits   since[*post]
	mutedThreads                        since[*post]
	folders, mutedWords                 since[string]
	pinned                              *post
	filed                               map[*post]string
	// approved holds the follows that were asked for and accepted.
	approved since[*person]
}

type community struct {
	id, slug       string
	private        bool
	members, asked since[*person]
	roles          map[*person]string
	// approved holds the members whom a moderator let in, and opened when each owner last made it public.
	approved, opened since[*person]
	banned           since[*person]
	// invited maps each guest to who invited them.
	invited map[*person]*person
	down    bool
}

type post struct {
	id, text             string
	author, mentioned    *person
	root, parent, quoted *post
	// visibility and community count for a root only.
	visibility string
	community  *community
	// publishedAt is zero for a draft.
	publishedAt                            int
	trashed, down, byAdmin, erased, hidden bool
	// policy counts for a root only, and is empty for everyone.
	policy, warning string
	// earlier holds the texts that others could read, the latest first.
	earlier   []string
	kept      keptAudience
	writtenAt int
}

// keptAudience is the audience that a text was written for. The zero value is everyone.
type keptAudience struct {
	few bool
	// privateAt is when it was written, if following or joining then needed approval.
	privateAt int
}

func (p *person) active() bool { return !p.suspended && !p.deleted }

func blocked(a, b *person) bool { return a.blocks.has(b) || b.blocks.has(a) }

func (p *person) knows(other *person) bool {
	return p == other || other.active() && !other.blocks.has(p)
}

func (c *community) moderatedBy(p *person) bool {
	return c.roles[p] == "OWNER" || c.roles[p] == "MODERATOR"
}

func (c *community) lastOwner(p *person) bool {
	return c.roles[p] == "OWNER" &&
		len(where(c.members.newestFirst(), func(m *person) bool { return c.roles[m] == "OWNER" })) == 1
}

func (x *post) status() string {
	switch {
	case x.erased:
		return "ERASED"
	case x.trashed:
		return "TRASHED"
	case x.down:
		return "TAKEN_DOWN"
	case x.publishedAt == 0:
		return "DRAFT"
	}
	return "PUBLISHED"
}

func (x *post) published() bool { return x.status() == "PUBLISHED" }

// moderatedBy is false for a moderator who is suspended.
func (x *post) moderatedBy(p *person) bool {
	return x.root.community != nil && x.root.community.moderatedBy(p) && p.active() && !x.root.community.down
}

// admits is the audience that a root has now.
func (x *post) admits(viewer *person) bool {
	switch {
	case x.visibility == "COMMUNITY":
		return !x.community.private || x.community.members.has(viewer)
	case viewer == x.author:
		return true
	case x.visibility == "PUBLIC":
		return !x.author.private || viewer.follows.has(x.author)
	case x.visibility == "FOLLOWERS":
		return viewer.follows.has(x.author)
	}
	return false
}

// writtenFor is the audience that a post keeps, unless its own author has opened its community since.
func (x *post) writtenFor() keptAudience {
	if c := x.root.community; c != nil && c.opened[x.author] > x.writtenAt {
		return keptAudience{}
	}
	return x.kept
}

func (x *post) wasWrittenFor(viewer *person) bool {
	kept, c, host := x.writtenFor(), x.root.community, x.root.author
	switch {
	case !kept.few:
		return true
	case c != nil:
		return c.members.has(viewer) && (c.approved.has(viewer) || c.members[viewer] < kept.privateAt || x.moderatedBy(viewer))
	}
	return viewer == host ||
		viewer.follows.has(host) && (kept.privateAt == 0 || viewer.approved.has(host) || viewer.follows[host] < kept.privateAt)
}

// write gives a new text its audience, from the thread as it is now and from an earlier post: its parent, or its own last version.
func (x *post) write(after *post, now int) {
	root, kept := x.root, after.writtenFor()
	if above := root.writtenFor(); above.few && (!kept.few || above.privateAt < kept.privateAt) {
		kept = above
	}
	private := root.community != nil && root.community.private || root.community == nil && root.author.private
	if private && kept.privateAt == 0 {
		kept.privateAt = now
	}
	kept.few = kept.few || private || root.visibility == "FOLLOWERS"
	switch {
	case root.community != nil || x.author != root.author:
	case after == x:
		kept = x.kept
	case private || root.visibility != "PUBLIC" && kept.privateAt == 0: // the root's author can widen this, and has not yet
		kept = keptAudience{}
	}
	x.kept, x.writtenAt = kept, now
}

func (x *post) standsFor(viewer *person) bool {
	return x.published() && x.author.active() && (!blocked(viewer, x.author) || x.moderatedBy(viewer))
}

func (p *person) readsThread(x *post) bool {
	if c := x.root.community; c != nil && (c.down || c.banned.has(p)) {
		return false
	}
	return x.root.standsFor(p) && x.root.admits(p) && x.root.wasWrittenFor(p)
}

// sees is the rule for lists.
func (p *person) sees(x *post) bool {
	return x.author == p && x.published() || p.seesUnlessHidden(x) && (!x.hidden || x.moderatedBy(p))
}

func (p *person) seesUnlessHidden(x *post) bool {
	return x.standsFor(p) && p.readsThread(x) && x.wasWrittenFor(p)
}

func (p *person) mayReply(x *post) bool {
	host := x.root.author
	admitted := map[string]bool{"": true, "FOLLOWERS": p.follows.has(host), "FOLLOWED": host.follows.has(p), "MENTIONED": x.root.mentioned == p}
	return p.id != "" && p.active() && p.takesPart(x) && (p == host || admitted[x.root.policy])
}

// hasMuted is about words and threads.
func (p *person) hasMuted(x *post) bool {
	saysIt := func(word string) bool { return slices.Contains(strings.Fields(x.text+" "+x.warning), word) }
	return p.mutedThreads.has(x.root) || x.author != p && p.sees(x) && slices.ContainsFunc(p.mutedWords.newestFirst(), saysIt)
}

// takesPart is the rule for a reply, a quote, a reaction and a notification. Neither authorship nor moderation is enough.
func (p *person) takesPart(x *post) bool {
	return p.seesUnlessHidden(x) && !x.hidden && !blocked(p, x.author) && !blocked(p, x.root.author)
}

// mayChange is the rule for an edit, and for a return from the trash.
func (p *person) mayChange(x *post) bool {
	if x.parent == nil {
		return x.author == p && x.mayBePostedBy(p) && x.wasWrittenFor(p)
	}
	return x.author == p && p.readsThread(x) && x.wasWrittenFor(p) && !blocked(p, x.root.author) && !x.hidden
}

// opens is the rule for a post that is asked for by its id.
func (p *person) opens(x *post) bool { return x.author == p || p.sees(x) || p.judges(x) }

func (p *person) judges(x *post) bool {
	return (p.admin || x.moderatedBy(p)) && (x.published() || x.status() == "TAKEN_DOWN") && !x.author.deleted && x.root.visibility != "PRIVATE"
}

// finds is the rule for feeds and search.
func (p *person) finds(x *post) bool {
	return p.sees(x) && (x.author == p || !p.mutes.has(x.author) && !p.hasMuted(x))
}

// feed lists each post once, at its earliest qualifying activity.
func (w *world) feed(viewer *person) []*post {
	earliest := since[*post]{}
	for _, x := range where(w.posts, func(x *post) bool { return x.parent == nil && viewer.finds(x) }) {
		if x.author == viewer || viewer.follows.has(x.author) || x.community != nil && x.community.members.has(viewer) {
			earliest[x] = x.publishedAt
			continue
		}
		for reposter := range viewer.follows {
			at := reposter.reposts[x]
			if at > 0 && reposter.active() && !viewer.mutes.has(reposter) && (!earliest.has(x) || at < earliest[x]) {
				earliest[x] = at
			}
		}
	}
	return earliest.newestFirst()
}

// newestFirst lists the posts that a viewer sees, of those that match.
func (w *world) newestFirst(viewer *person, matches func(*post) bool) []*post {
	found := since[*post]{}
	for _, x := range w.posts {
		found.set(x, viewer.sees(x) && matches(x), x.publishedAt)
	}
	return found.newestFirst()
}

func (w *world) replies(parent *post) []*post {
	return where(w.posts, func(x *post) bool { return x.parent == parent })
}

// thread lists a post's replies, with the hidden ones that stay as placeholders.
func (w *world) thread(viewer *person, parent *post) []*post {
	return where(w.replies(parent), func(x *post) bool {
		return viewer.sees(x) || viewer.seesUnlessHidden(x) || viewer.readsThread(x) && w.answered(x)
	})
}

func (w *world) answered(x *post) bool {
	return slices.ContainsFunc(w.replies(x), func(reply *post) bool { return reply.published() || w.answered(reply) })
}

// erase is what the workers do to deleted accounts.
func (w *world) erase() {
	for _, gone := range where(w.people, func(p *person) bool { return p.deleted }) {
		gone.erased = true
		gone.follows, gone.asked, gone.likes, gone.reposts = nil, nil, nil, nil
		for _, p := range w.people {
			for _, relation := range []since[*person]{p.follows, p.asked, p.blocks, p.mutes} {
				delete(relation, gone)
			}
		}
		for _, x := range w.posts {
			x.erased = x.erased || x.author == gone
		}
	}
}

func where[T any](all []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !matches(one) })
}
