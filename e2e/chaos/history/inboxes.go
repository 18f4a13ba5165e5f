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
			j.readMarker(inbox, n)
			if post, known := j.posts[n.Target]; known && j.isSet(surely, Fact{MutesThread, inbox.Viewer, j.root(post).Post}, inbox.Span) {
				j.broke("P1", inbox.Span, "the inbox of %s holds %v, of a muted thread", inbox.Viewer, n)
			}
		}
		for _, asker := range inbox.Asking {
			if j.isSet(surely, Fact{Follows, asker, inbox.Viewer}, inbox.Span) {
				j.broke("P2", inbox.Span, "%s found the request of %s unread, who follows them already", inbox.Viewer, asker)
			}
		}
		for _, actor := range inbox.Named {
			if !j.hears(maybe, inbox.Viewer, actor, inbox.Span) {
				j.broke("P1", inbox.Span, "the inbox of %s names %s, who is blocked, muted or gone", inbox.Viewer, actor)
			}
		}
		if inbox.Final {
			j.notifications(inbox)
			j.replay(inbox)
		}
	}
}

// replay applies a subscriber's deltas as a client would. Only a restore since it last loaded the inbox is a reason to load it again.
func (j *judge) replay(inbox Inbox) {
	replica, cursors := map[string]Notification{}, map[string]bool{}
	var loaded Span
	// A list calls a notification read while its cause is gone. If that is back before a worker has seen it, no delta follows.
	asListed := map[string]bool{}
	for _, delta := range j.history.Deltas {
		if delta.Viewer != inbox.Viewer {
			continue
		}
		if delta.Kind == "SYNC" && len(cursors) > 0 && !j.during(Span{loaded.Begin, delta.End}) {
			j.broke("P4", inbox.Span, "%s resumed from a cursor, and was told to load the inbox again", inbox.Viewer)
		} else if delta.Kind != "SYNC" && cursors[delta.Cursor] {
			j.broke("P4", inbox.Span, "%s was sent a %s of %v twice", inbox.Viewer, delta.Kind, delta.IDs)
		}
		cursors[delta.Cursor] = true
		if delta.Kind == "SYNC" {
			loaded = delta.Span
			clear(replica)
		}
		for _, id := range delta.IDs {
			if n, held := replica[id]; held && delta.Kind == "READ" {
				n.IsRead, asListed[id] = true, false
				replica[id] = n
			} else if delta.Kind == "REMOVED" {
				delete(replica, id)
			}
		}
		for _, n := range delta.Notifications {
			replica[n.ID], asListed[n.ID] = n, delta.Kind == "SYNC"
		}
	}
	for _, n := range inbox.Notifications {
		lapsed := n
		lapsed.IsRead = true
		if replica[n.ID] != n && (replica[n.ID] != lapsed || !asListed[n.ID] || j.neverLapsed(inbox, n)) {
			j.broke("P4", inbox.Span, "the deltas of %s add up to %v, and the inbox holds %v", inbox.Viewer, replica[n.ID], n)
		}
		delete(replica, n.ID)
	}
	if len(replica) > 0 {
		j.broke("P4", inbox.Span, "the deltas of %s leave %v, which the inbox does not hold", inbox.Viewer, slices.Sorted(maps.Keys(replica)))
	}
}
