package model

import "slices"

// subject is what notifications are grouped by. The target is a post's id, or empty.
type subject struct{ kind, target string }

// cause is an act that may notify someone. A worker rereads it at an unknown moment before the
// next catch-up, so the model keeps bounds: it may be listed if it held at any such moment, and
// must be if it held at all of them.
type cause struct {
	subject
	recipient, actor *person
	holds            func() bool
	// pending lasts until the next catch-up, and steady for as long as the cause holds.
	pending, steady bool
	may, must       bool
	// spent means that it has certainly notified, and doubtful that its notification may have been removed since.
	spent, doubtful bool
	// lapsed means that at some time it did not hold, so a worker may have marked its notification read.
	lapsed bool
}

// keepsUnread is false once the act is undone or hidden, or its actor is inactive.
func (c *cause) keepsUnread() bool { return c.holds() && c.actor.active() }

// notify records an act that notifies once, however often it is repeated.
func (w *world) notify(recipient, actor *person, about subject, holds func() bool) {
	i := slices.IndexFunc(w.causes, func(c *cause) bool { return c.recipient == recipient && c.actor == actor && c.subject == about })
	if i < 0 {
		w.notifyAnew(recipient, actor, about, holds)
		return
	}
	c := w.causes[i]
	c.pending, c.steady = !c.spent, true
}

func (w *world) notifyAnew(recipient, actor *person, about subject, holds func() bool) {
	if recipient != actor {
		w.causes = append(w.causes, &cause{subject: about, recipient: recipient, actor: actor, holds: holds, pending: true, steady: true})
	}
}

// announce notifies those whom a post replies to, quotes or mentions.
func (w *world) announce(x *post) {
	kinds := map[*person]string{x.mentioned: "MENTION"}
	if x.quoted != nil {
		kinds[x.quoted.author] = "QUOTE"
	}
	if x.parent != nil {
		kinds[x.parent.author] = "REPLY"
	}
	for _, p := range where(w.people, func(p *person) bool { return kinds[p] != "" }) {
		w.notify(p, x.author, subject{kinds[p], x.id}, func() bool { return p.takesPart(x) })
	}
}

// reviewCauses runs after every change to the world.
func (w *world) reviewCauses() {
	for _, c := range w.causes {
		withdrawn := blocked(c.recipient, c.actor) || c.recipient.mutes.has(c.actor) || c.actor.erased
		c.lapsed = c.lapsed || !c.keepsUnread()
		if withdrawn {
			c.doubtful = c.doubtful || c.may
			c.may, c.must = false, false
		}
		// A mute withdraws it for good. An edit or a new audience only hides it, for as long as it is muted.
		if slices.ContainsFunc(w.posts, func(x *post) bool { return x.id == c.target && c.recipient.hasMuted(x) }) {
			withdrawn, c.must, c.doubtful, c.lapsed = true, false, true, true
		}
		if c.pending {
			holds := !withdrawn && c.holds()
			c.may = c.may || holds
			c.steady = c.steady && holds && c.actor.active() && c.recipient.active()
		}
	}
}

// deliver runs when the workers have caught up.
func (w *world) deliver() {
	for _, c := range w.causes {
		if c.pending && c.steady && !c.doubtful {
			c.must, c.spent = true, true
		}
		c.pending = false
	}
}

func (w *world) causesOf(recipient *person, about subject) []*cause {
	return where(w.causes, func(c *cause) bool { return c.recipient == recipient && c.subject == about })
}
