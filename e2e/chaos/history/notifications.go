package history

import "slices"

type cause struct{ kind, target string }

// reactionKinds are the notifications that group the actors of a fact.
var reactionKinds = map[string]Kind{"LIKE": Likes, "REPOST": Reposts}

// readMarker allows a notification to be read if it was marked, or if all its causes may have been undone at some time.
func (j *judge) readMarker(inbox Inbox, n Notification) {
	marker := Fact{Kind: HasRead, A: n.ID}
	switch {
	case n.IsRead && !j.isSet(maybe, marker, inbox.Span) && j.neverLapsed(inbox, n):
		j.broke("P3", inbox.Span, "%s found %v read, which they had not marked", inbox.Viewer, n)
	case !n.IsRead && j.isSet(surely, marker, inbox.Span):
		j.broke("P3", inbox.Span, "%s found %v unread, which they had marked", inbox.Viewer, n)
	case !n.IsRead && j.hasLapsed(inbox, n):
		j.broke("P2", inbox.Span, "%s found %v unread, whose every cause was gone", inbox.Viewer, n)
	}
}

func (j *judge) neverLapsed(inbox Inbox, n Notification) bool {
	undone := func(kind Kind, of string) bool {
		return slices.ContainsFunc(j.people, func(actor string) bool {
			act := Fact{kind, actor, of}
			return j.ever(act, No, inbox.Span) || len(j.writes[act]) > 0 && j.wasEverAway(actor, inbox.Span)
		})
	}
	// A block or a mute that lands during the read takes the causes away from a notification that the page already holds.
	if slices.ContainsFunc(j.people, func(actor string) bool {
		return j.hears(maybe, inbox.Viewer, actor, inbox.Span) && !j.hears(surely, inbox.Viewer, actor, inbox.Span)
	}) {
		return false
	}
	if n.Kind == "FOLLOW" {
		return !undone(Follows, inbox.Viewer)
	}
	post, known := j.posts[n.Target]
	kind, isReaction := reactionKinds[n.Kind]
	return known && j.alwaysTookPart(inbox, post) && j.unmuted(surely, inbox.Viewer, post, Span{post.Begin, inbox.End}) && (!isReaction || !undone(kind, n.Target))
}

func (j *judge) hasLapsed(inbox Inbox, n Notification) bool {
	if n.Kind == "FOLLOW" {
		return j.reactions(maybe, Follows, inbox.Viewer, inbox.Span) == 0
	}
	post, known := j.posts[n.Target]
	kind, isReaction := reactionKinds[n.Kind]
	return known && (!j.mayTouch(inbox.Viewer, post, inbox.Span) || isReaction && j.reactions(maybe, kind, n.Target, inbox.Span) == 0)
}

func (j *judge) alwaysTookPart(inbox Inbox, post Creation) bool {
	return j.exists(surely, post.Post, inbox.Span) && j.takesPart(surely, inbox.Viewer, post, Span{post.Begin, inbox.End})
}

// notifications counts the actors of each kind and target, over however many notifications they are spread.
func (j *judge) notifications(inbox Inbox) {
	told, unread := map[cause]int{}, 0
	for _, n := range inbox.Notifications {
		// A target whose id no client learnt is counted under the empty id, as its creation is.
		if told[cause{n.Kind, j.posts[n.Target].Post}] += n.Actors; !n.IsRead {
			unread++
		}
	}
	if unread != inbox.Unread {
		j.broke("P4", inbox.Span, "the badge of %s says %d, and the inbox holds %d unread", inbox.Viewer, inbox.Unread, unread)
	}
	least, most := j.causes(inbox)
	j.requests(inbox, most)
	for c, count := range told {
		if count > most[c] {
			j.broke("P4", inbox.Span, "%s has %d actors for %v, of at most %d", inbox.Viewer, count, c, most[c])
		}
	}
	for c, count := range least {
		if told[c] < count {
			j.broke("P4", inbox.Span, "%s has %d actors for %v, of at least %d", inbox.Viewer, told[c], c, count)
		}
	}
}

// causes counts what may have notified, and what must have: an act that was never undone, hidden or blocked.
func (j *judge) causes(inbox Inbox) (least, most map[cause]int) {
	least, most = map[cause]int{}, map[cause]int{}
	viewer, at := inbox.Viewer, inbox.Span
	count := func(c cause, actor string, happened, held bool) {
		if happened && actor != viewer {
			if most[c]++; held && j.hears(surely, viewer, actor, Span{0, at.End}) {
				least[c]++
			}
		}
	}
	act := func(c cause, fact Fact, shown bool) {
		count(c, fact.A, j.ever(fact, Yes, at), shown && !j.ever(fact, No, at) && !j.ever(fact, Approved, at) && j.isSet(surely, fact, at))
	}
	for _, person := range j.people {
		act(cause{"FOLLOW", ""}, Fact{Follows, person, viewer}, true)
	}
	for _, post := range j.history.Creations {
		since := Span{post.Begin, at.End}
		happened := !j.undid(post.Span, at)
		shown := j.alwaysTookPart(inbox, post) && j.unmuted(surely, viewer, post, since) && j.is(surely, Fact{MutesThread, viewer, j.root(post).Post}, No, since)
		count(cause{"QUOTE", post.Post}, post.Author, happened && j.posts[post.Quoted].Author == viewer, shown)
		count(cause{"MENTION", post.Post}, post.Author, happened && post.Mentioned == viewer, shown)
		count(cause{"REPLY", post.Post}, post.Author, happened && j.posts[post.Parent].Author == viewer, shown)
		if post.Author != viewer {
			continue
		}
		for name, kind := range reactionKinds {
			for _, person := range j.people {
				act(cause{name, post.Post}, Fact{kind, person, post.Post}, shown)
			}
		}
	}
	return least, most
}

// requests adds the notifications that moderation, and asking to follow or join, may cause. None is required, since an answer can overtake the request's event.
func (j *judge) requests(inbox Inbox, most map[cause]int) {
	for _, write := range j.history.Writes {
		name, asked := "FOLLOW", write.B
		if write.Kind == Member {
			name, asked = "JOIN", j.owners[write.B]
		}
		switch {
		case write.Acknowledged && j.undid(write.Span, inbox.Span):
		case write.Kind == TakenDown && j.posts[write.A].Author == inbox.Viewer, (write.Kind == Suspended || write.Kind == Banned) && write.A == inbox.Viewer:
			most[cause{"MODERATION", ""}]++
		case write.Value == Asked && asked == inbox.Viewer:
			most[cause{name + "_REQUEST", ""}]++
		case write.Value == Approved && write.A == inbox.Viewer:
			most[cause{name + "_ACCEPTED", ""}]++
		}
	}
}
