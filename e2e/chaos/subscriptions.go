package main

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/internal/loop"
)

const subscription = `subscription($since: String) { inboxChanged(since: $since) { cursor kind notificationIds notification { ` + notificationFields + ` target { ` + postFields + ` } } } }`

// subscribe does as the manual tells a client to: it loads the inbox, and resumes from its last cursor after any failure.
func (p *person) subscribe(ctx context.Context, bySocket bool) {
	c, h, since := &caller{world: p.world, token: p.token}, p.world.history, ""
	var subscribed time.Duration
	receive := func(payload gjson.Result) bool {
		node := payload.Get("data.inboxChanged")
		if payload.Get("errors").Exists() {
			c.failed(history.Span{Begin: p.world.now(), End: p.world.now()}, payload, false)
			return false
		}
		delta := history.Delta{Span: history.Span{Begin: p.world.now(), End: p.world.now()}, Viewer: p.handle, Cursor: node.Get("cursor").Str, Kind: node.Get("kind").Str}
		if delta.Kind == "SYNC" {
			since = ""
			return false
		}
		for _, id := range node.Get("notificationIds").Array() {
			delta.IDs = append(delta.IDs, id.Str)
		}
		if delta.Kind == "UPSERTED" {
			delta.Notifications = []history.Notification{notification(node.Get("notification"))}
			onItsWay := history.Span{Begin: subscribed, End: delta.End}
			p.saw(history.Read{Span: onItsWay, Surface: history.Elsewhere, Pushed: true, Notified: true, Posts: posts(onItsWay, node.Get("notification.target"))})
		}
		history.Add(h, &h.Deltas, delta)
		since = delta.Cursor
		p.cursor.Store(since)
		return true
	}
	for ; ctx.Err() == nil; loop.Pause(ctx, 200*time.Millisecond) {
		if since == "" {
			inbox, cursor, _, err := c.loadInbox(ctx, everything)
			if err != nil {
				continue
			}
			history.Add(h, &h.Deltas, history.Delta{Span: inbox.Span, Viewer: p.handle, Cursor: cursor, Kind: "SYNC", Notifications: inbox.Notifications})
			since = cursor
			p.cursor.Store(since)
		}
		if subscribed = p.world.now(); bySocket {
			c.listenBySocket(ctx, object{"since": since}, receive)
		} else {
			c.listenByEvents(ctx, object{"since": since}, receive)
		}
	}
}

func (c *caller) listenBySocket(ctx context.Context, variables object, receive func(gjson.Result) bool) {
	//nolint:bodyclose // the library closes it
	conn, _, err := websocket.Dial(ctx, "http://"+c.server().Listen.Addr()+"/graphql", &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	// If either fails, so does the first read.
	_ = wsjson.Write(ctx, conn, object{"type": "connection_init", "payload": object{"Authorization": "Bearer " + c.token}})
	_ = wsjson.Write(ctx, conn, object{"type": "subscribe", "id": "1", "payload": object{"query": subscription, "variables": variables}})
	for {
		_, data, err := conn.Read(ctx)
		message := gjson.ParseBytes(data)
		if message.Get("type").Str == "error" {
			receive(message.Get(`{"errors":payload}`))
		}
		if kind := message.Get("type").Str; err != nil || kind != "connection_ack" && (kind != "next" || !receive(message.Get("payload"))) {
			return
		}
	}
}

func (c *caller) listenByEvents(ctx context.Context, variables object, receive func(gjson.Result) bool) {
	request, err := c.request(ctx, c.server(), subscription, variables)
	if err != nil {
		return
	}
	request.Header.Set("Accept", "text/event-stream")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return
	}
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && (!gjson.Valid(data) || !receive(gjson.Parse(data))) {
			return
		}
	}
}
