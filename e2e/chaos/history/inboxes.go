package history

import (
	"maps"
	"slices"
)

// inboxes relies on each viewer having one notification that nothing withdraws.
func (j *judge) inboxes() {
	for _, inbox := range j.history.Inboxes {
		if len(inbox.Notifications) == 0 {
			j.broke("P5", inbox.Span, "the inbox of %s was empty", inbox.Viewer)
		}
		for _, n := range inbox.Notifications {
			if !j.is(maybe, Fact{Kind: HasRead, A: n.ID}, YesIf(n.IsRead), inbox.Span) {
				j.broke("P3", inbox.Span, "%s found %s with isRead %t", inbox.Viewer, n.ID, n.IsRead)
			}
		}
		for _, actor := range inbox.Named {
			if j.is(surely, Fact{Blocks, inbox.Viewer, actor}, Yes, inbox.Span) || j.is(surely, Fact{Blocks, actor, inbox.Viewer}, Yes, inbox.Span) {
				j.broke("P1", inbox.Span, "the inbox of %s names %s, despite a block", inbox.Viewer, actor)
			}
		}
		if inbox.Final {
			j.notifications(inbox)
			j.replay(inbox)
		}
	}
}

type cause struct{ kind, target string }

// notifications counts the actors of each kind and target, over however many notifications they are spread.
func (j *judge) notifications(inbox Inbox) {
	told, unread := map[cause]int{}, 0
	for _, n := range inbox.Notifications {
		if told[cause{n.Kind, n.Target}] += n.Actors; !n.IsRead {
			unread++
		}
	}
	if unread != inbox.Unread {
		j.broke("P4", inbox.Span, "the badge of %s says %d, and the inbox holds %d unread", inbox.Viewer, inbox.Unread, unread)
	}
	least, most := j.causes(inbox)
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
	viewer := inbox.Viewer
	count := func(c cause, actor string, happened, stood bool) {
		if happened && actor != viewer {
			if most[c]++; stood && !j.ever(Fact{Blocks, viewer, actor}, Yes) && !j.ever(Fact{Blocks, actor, viewer}, Yes) {
				least[c]++
			}
		}
	}
	act := func(c cause, fact Fact, shown bool) {
		count(c, fact.A, j.ever(fact, Yes), shown && !j.ever(fact, No) && j.is(surely, fact, Yes, inbox.Span))
	}
	for _, person := range j.people {
		act(cause{"FOLLOW", ""}, Fact{Follows, person, viewer}, true)
	}
	for _, post := range j.history.Creations {
		audience := Fact{Kind: Audience, A: post.Post}
		public := !j.ever(Fact{Kind: Trashed, A: post.Post}, Yes) && !j.ever(audience, "PRIVATE") && !j.ever(audience, "FOLLOWERS")
		count(cause{"MENTION", post.Post}, post.Author, post.Mentioned == viewer, public)
		if post.Author == viewer {
			for _, person := range j.people {
				act(cause{"LIKE", post.Post}, Fact{Likes, person, post.Post}, public)
			}
		}
	}
	return least, most
}

// replay applies a subscriber's deltas as a client would.
func (j *judge) replay(inbox Inbox) {
	replica, cursors := map[string]Notification{}, map[string]bool{}
	for _, delta := range j.history.Deltas {
		if delta.Viewer != inbox.Viewer {
			continue
		}
		if delta.Kind == "SYNC" && len(cursors) > 0 {
			j.broke("P4", inbox.Span, "%s resumed from a cursor, and was told to load the inbox again", inbox.Viewer)
		} else if cursors[delta.Cursor] {
			j.broke("P4", inbox.Span, "%s was sent a %s of %v twice", inbox.Viewer, delta.Kind, delta.IDs)
		}
		cursors[delta.Cursor] = true
		if delta.Kind == "SYNC" {
			clear(replica)
		}
		for _, id := range delta.IDs {
			if n, held := replica[id]; held && delta.Kind == "READ" {
				n.IsRead = true
				replica[id] = n
			} else if delta.Kind == "REMOVED" {
				delete(replica, id)
			}
		}
		for _, n := range delta.Notifications {
			replica[n.ID] = n
		}
	}
	for _, n := range inbox.Notifications {
		if replica[n.ID] != n {
			j.broke("P4", inbox.Span, "the deltas of %s add up to %v, and the inbox holds %v", inbox.Viewer, replica[n.ID], n)
		}
		delete(replica, n.ID)
	}
	if len(replica) > 0 {
		j.broke("P4", inbox.Span, "the deltas of %s leave %v, which the inbox does not hold", inbox.Viewer, slices.Sorted(maps.Keys(replica)))
	}
}
