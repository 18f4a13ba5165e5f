package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/jobs/webhooks/db"
)

const (
	sendWithin        = 15 * time.Second
	batchSize, atOnce = 64, 16

	pending, delivered, failed = "PENDING", "DELIVERED", "FAILED"
)

// pauses follow each failed attempt. They add up to about three days.
var pauses = []time.Duration{
	time.Second, 5 * time.Second, 30 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
}

var attempts = telemetry.Zeroed(telemetry.Counter("webhook_attempts_total", "Attempts to deliver a webhook, by the status that they left it in.", "status"),
	telemetry.Values(pending, delivered, failed))

// Webhooks stores and sends deliveries.
type Webhooks struct {
	DB        *pg.DB
	Endpoints Endpoints
}

// Introduce makes new endpoints start at a time, so that they are not sent all that Kafka still holds.
func (w Webhooks) Introduce(ctx context.Context, since time.Time) error {
	if len(w.Endpoints) == 0 {
		return nil
	}
	return db.New(w.DB).Introduce(ctx, xslices.Map(w.Endpoints, func(e Endpoint) string { return e.Name }), since)
}

// HandleEvents stores each event once for each endpoint that wants it.
func (w Webhooks) HandleEvents(ctx context.Context, events []event.Event) error {
	var rows db.AddParams
	for _, e := range lo.Filter(events, func(e event.Event, _ int) bool { return !e.IsImported && w.Endpoints.Take(e.Name) }) {
		data := map[string]json.RawMessage{}
		if err := cmp.Or(e.Decode(&data), text.Check("eventId", e.ID, 100)); err != nil {
			return event.Bad("%w", err)
		}
		w.add(&rows, e.Name, e.ID, e.OccurredAt, lo.Assign(data, map[string]json.RawMessage{"id": lo.Must(json.Marshal(e.AggregateID))}))
	}
	if len(rows.Endpoints) == 0 {
		return nil
	}
	return db.New(w.DB).Add(ctx, rows)
}

// Announce stores something that happens now. Doing so again with the same id changes nothing.
func (w Webhooks) Announce(ctx context.Context, name event.Name, id string, data any) error {
	var rows db.AddParams
	w.add(&rows, name, id, time.Now(), data)
	return db.New(w.DB).Add(ctx, rows)
}

func (w Webhooks) add(rows *db.AddParams, name event.Name, id string, at time.Time, data any) {
	body := string(lo.Must(json.Marshal(map[string]any{"type": name, "timestamp": at.UTC(), "data": data})))
	for _, endpoint := range lo.Filter(w.Endpoints, func(e Endpoint, _ int) bool { return e.takes(name) }) {
		rows.Endpoints, rows.EventIds, rows.EventNames = append(rows.Endpoints, endpoint.Name), append(rows.EventIds, id), append(rows.EventNames, string(name))
		rows.Bodies, rows.Times = append(rows.Bodies, body), append(rows.Times, at)
	}
}

// Deliverer returns the step that sends what is due for an endpoint.
func (w Webhooks) Deliverer(endpoint Endpoint) func(context.Context) (more bool, err error) {
	client := &http.Client{
		Timeout: sendWithin, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSHandshakeTimeout: sendWithin, MaxIdleConnsPerHost: atOnce, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context) (bool, error) {
		due, err := db.New(w.DB).Due(ctx, endpoint.Name, batchSize)
		var sending errgroup.Group
		sending.SetLimit(atOnce)
		for _, delivery := range due {
			sending.Go(func() error {
				answer, isTaken := endpoint.send(ctx, client, delivery)
				record := db.RecordParams{ID: delivery.ID, Answer: answer, Status: lo.Ternary(isTaken, delivered, failed)}
				if !isTaken && delivery.Attempts < len(pauses) {
					record.Status, record.Seconds = pending, pauses[delivery.Attempts].Seconds()
				}
				attempts.WithLabelValues(record.Status).Inc()
				return db.New(w.DB).Record(ctx, record)
			})
		}
		return len(due) > 0, cmp.Or(err, sending.Wait())
	}
}

// send returns what to log of the answer. That leaves out the URL, which may hold a secret.
func (e Endpoint) send(ctx context.Context, client *http.Client, delivery db.DueRow) (answer string, isTaken bool) {
	now := time.Now()
	request := lo.Must(http.NewRequestWithContext(ctx, http.MethodPost, e.URL, strings.NewReader(delivery.Body))) // the URL has been checked
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, delivery.EventID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, lo.Must(e.signer.Sign(delivery.EventID, now, []byte(delivery.Body))))
	response, err := client.Do(request)
	if err != nil {
		return fmt.Sprintf("%.200q", errors.Unwrap(err)), false
	}
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // so that the connection can be used again
	_ = response.Body.Close()
	return strconv.Itoa(response.StatusCode), response.StatusCode/100 == 2
}

// Prune is a job's step.
func (w Webhooks) Prune(ctx context.Context) (more bool, err error) {
	removed, err := db.New(w.DB).Prune(ctx)
	return removed > 0, err
}
