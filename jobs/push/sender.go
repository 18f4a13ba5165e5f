package push

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"code.dny.dev/ssrf"
	webpush "github.com/SherClockHolmes/webpush-go"
	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/jobs"
	"github.com/refract/refract/jobs/push/db"
	"github.com/refract/refract/jobs/webhooks"
)

const (
	sendWithin = 5 * time.Second
	// The pause after a push doubles from firstPause, as does the one after a failure.
	firstPause, longestPause = 2 * time.Second, 5 * time.Minute
	mostFailures             = 12
	// keptFor is how long a push service holds a push for a device that is off.
	keptFor = 24 * time.Hour
	// mostBytes fits the 4,096 that every push service takes, once encrypted.
	mostBytes = 3900
	// AtOnce is large, since a user chooses the endpoint, and it may be slow.
	AtOnce = 32
)

type outcome string

const (
	sent, withheld, retried, failed, gone outcome = "sent", "withheld", "retried", "failed", "gone"
)

var outcomes = telemetry.Zeroed(telemetry.Counter("pushes_total", "Attempts to push, by their outcome.", "outcome"), telemetry.Values(sent, withheld, retried, failed, gone))

// Composer applies the rule to some causes, as the person with a token's subject. Its push is nil if none is left.
type Composer func(ctx context.Context, subject string, causes []social.PushCause) (*social.Push, error)

// Sender does the work of the job.
type Sender struct {
	Devices
	Webhooks webhooks.Webhooks
	Compose  Composer
	// Contact is an https URL or an e-mail address, at which a push service can reach the operator.
	Contact string
	Client  *http.Client
}

func NewSender(devices Devices, hooks webhooks.Webhooks, compose Composer, contact string) Sender {
	return Sender{devices, hooks, compose, strings.TrimPrefix(contact, "mailto:"), devices.client()}
}

func pause(times int) time.Duration { return min(firstPause<<min(times, 10), longestPause) }

// Step sends the next push of a run, or ends it if nothing has come since the last.
func (s Sender) Step(ctx context.Context, id int64) (more bool, err error) {
	run, err := db.New(s.DB).Run(ctx, id)
	switch {
	case pg.NoRows(err):
		return false, nil
	case err != nil:
		return false, err
	case run.SecondsLeft > 0:
		return false, jobs.Later(run.SecondsLeft * float64(time.Second))
	case run.LastCause == 0:
		return s.end(ctx, id)
	}
	result, wait, err := s.attempt(ctx, id, run)
	if err != nil {
		return false, err
	}
	next := db.PostponeParams{ID: id, DoneUpTo: run.LastCause, Sent: run.Sent}
	switch {
	case result == withheld:
		wait = firstPause
	case result == sent || result == failed:
		next.Sent, wait = run.Sent+1, pause(run.Sent)
	case result == retried && run.Failures < mostFailures:
		next.DoneUpTo, next.Failures, wait = 0, run.Failures+1, max(wait, pause(run.Failures))
	case result == retried:
		result = failed
	case result == gone:
		err = db.New(s.DB).Unregister(ctx, run.UserID, *run.Endpoint)
	}
	outcomes.WithLabelValues(string(result)).Inc()
	next.Seconds = wait.Seconds()
	return true, cmp.Or(err, db.New(s.DB).Postpone(ctx, next))
}

func (s Sender) end(ctx context.Context, id int64) (more bool, err error) {
	err = s.DB.Transact(ctx, func(tx pg.Conn) error {
		if err := db.New(tx.Deferred()).LockRun(ctx, id); err != nil {
			return err
		}
		ended, err := db.New(tx).EndIfIdle(ctx, id)
		more = ended == 0
		return err
	})
	return more, err
}

// attempt checks the causes anew each time, so that a retry shows nothing that has been hidden since.
func (s Sender) attempt(ctx context.Context, id int64, run db.RunRow) (_ outcome, retryAfter time.Duration, err error) {
	if run.Subject == nil || run.DeviceID != 0 && run.Endpoint == nil {
		return withheld, 0, nil
	}
	rows, err := db.New(s.DB).LiveCauses(ctx, id, run.LastCause, run.UserID)
	if err != nil {
		return "", 0, err
	}
	push, err := s.Compose(ctx, *run.Subject, xslices.Map(rows, func(row db.LiveCausesRow) social.PushCause { return social.PushCause(row) }))
	switch {
	case err != nil || push == nil:
		return withheld, 0, err
	case run.DeviceID == 0:
		push.PushWords = social.PushWords{}
		return sent, 0, s.Webhooks.Announce(ctx, webhooks.PushRequested, fmt.Sprint("push-", id, "-", run.LastCause), struct {
			UserID string `json:"userId"`
			*social.Push
		}{ident.User.Format(run.UserID), push})
	}
	return s.send(ctx, &webpush.Subscription{Endpoint: *run.Endpoint, Keys: webpush.Keys{P256dh: *run.P256dh, Auth: *run.Auth}}, push)
}

func (s Sender) send(ctx context.Context, to *webpush.Subscription, push *social.Push) (_ outcome, retryAfter time.Duration, err error) {
	keys, err := s.keys(ctx)
	if err != nil {
		return "", 0, err
	}
	message := lo.Must(json.Marshal(push))
	if len(message) > mostBytes {
		push.PushWords = social.PushWords{}
		message = lo.Must(json.Marshal(push))
	}
	// Of the pushes with one topic, a device that was off gets only the latest. Apple takes only a topic that is valid base64.
	response, err := webpush.SendNotificationWithContext(ctx, message, to, &webpush.Options{
		HTTPClient: s.Client, Subscriber: s.Contact, VAPIDPublicKey: keys.PublicKey, VAPIDPrivateKey: keys.PrivateKey, TTL: int(keptFor.Seconds()), Topic: "news",
	})
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return gone, 0, nil
	} else if err != nil {
		return retried, 0, ctx.Err()
	}
	_ = response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 2:
		return sent, 0, nil
	case status == http.StatusNotFound || status == http.StatusGone:
		return gone, 0, nil
	case status == http.StatusTooManyRequests || status/100 == 5:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return retried, time.Duration(min(max(seconds, 0), 3600)) * time.Second, nil
	default:
		return failed, 0, nil
	}
}
