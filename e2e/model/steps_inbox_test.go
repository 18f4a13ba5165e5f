package model

import "github.com/tidwall/gjson"

// someNotification picks from the inbox as it was at the last catch-up, among what is still
// listed. What has arrived since depends on timing, and a seed should repeat its game.
func (g *game) someNotification(p *person) (notification gjson.Result, ok bool) {
	s := g.screens[p]
	listed := where(s.inbox, func(n gjson.Result) bool { return s.settled[n.Get("id").Str] })
	return pick(g, listed), len(listed) > 0
}

func (g *game) read(p *person) *move {
	notification, ok := g.someNotification(p)
	if !ok {
		return nil
	}
	id := notification.Get("id").Str
	return p.callsHarmless(`markNotificationsRead(ids: [%q])`, id).then(func() { g.screens[p].read[id] = true })
}

func (g *game) readAll(p *person) *move {
	return p.callsHarmless(`markAllNotificationsRead`).then(func() {
		s := g.screens[p]
		for _, notification := range s.inbox {
			s.read[notification.Get("id").Str] = true
		}
		s.sweptUnseen = !g.quiet
	})
}

func (g *game) dismiss(p *person) *move {
	notification, ok := g.someNotification(p)
	if !ok {
		return nil
	}
	id := notification.Get("id").Str
	return p.callsHarmless(`dismissNotification(id: %q)`, id).then(func() {
		g.screens[p].dismissed[id] = true
		// The model does not know which of them shared this notification.
		for _, c := range g.causesOf(p, subjectOf(notification)) {
			c.must, c.doubtful = false, true
		}
	})
}
