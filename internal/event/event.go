// Package event defines the envelope that carries a change from the outbox to
// its consumers. An event says that something changed, never what it now is:
// its data holds ids only, and consumers reread PostgreSQL.
package event

import (
	"slices"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/tidwall/gjson"

	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/telemetry"
)

// PayloadVersion rises only when a field is removed or changes its meaning.
const PayloadVersion = 1

// Event is the envelope.
type Event struct {
	ID               string    `json:"eventId"`
	Name             Name      `json:"eventName"`
	AggregateID      string    `json:"aggregateId"`
	AggregateVersion int64     `json:"aggregateVersion"`
	OccurredAt       time.Time `json:"occurredAt"`
	// IsImported marks what happened on another site, of which nobody is told.
	IsImported bool `json:"imported,omitzero"`
	telemetry.Origin
	PayloadVersion int             `json:"payloadVersion"`
	Data           json.RawMessage `json:"data"`
	Topic          Topic           `json:"-"`
}

// New makes an event without data.
func (t Topic) New(name Name, aggregateID string, version int64) Event {
	return Event{
		ID:               uuid.NewString(),
		Name:             name,
		AggregateID:      aggregateID,
		AggregateVersion: version,
		OccurredAt:       time.Now().UTC(),
		PayloadVersion:   PayloadVersion,
		Data:             json.RawMessage("{}"),
		Topic:            t,
	}
}

// With sets the event's data, which must be plain enough to encode.
func (e Event) With(data any) Event {
	e.Data = lo.Must(json.Marshal(data))
	return e
}

// Causes identifies the events among some messages, for spans and log lines. For a malformed one it returns what could be read.
func Causes(messages ...Message) (causes []telemetry.Cause) {
	for _, message := range messages {
		if !slices.Contains(Topics, message.Topic) {
			continue
		}
		var cause telemetry.Cause
		gjson.ParseBytes(message.Value).ForEach(func(name, value gjson.Result) bool {
			switch name.Str {
			case "eventId":
				cause.EventID = value.Str
			case "aggregateId":
				cause.AggregateID = value.Str
			case "aggregateVersion":
				cause.AggregateVersion = value.Int()
			case "traceId":
				cause.TraceID = value.Str
			case "traceparent":
				cause.TraceParent = value.Str
			}
			return name.Str != "payloadVersion" // only the data follows, which can be long
		})
		if cause.EventID != "" {
			causes = append(causes, cause)
		}
	}
	return causes
}

// Encode writes the envelope.
func (e Event) Encode() ([]byte, error) { return json.Marshal(e) }

// Parse reads an envelope.
func Parse(topic Topic, message []byte) (Event, error) {
	e := Event{Topic: topic}
	if err := json.Unmarshal(message, &e); err != nil {
		return e, Bad("%w", err)
	}
	switch {
	case e.PayloadVersion != PayloadVersion:
		return e, Bad("payloadVersion %d is unknown", e.PayloadVersion)
	case e.ID == "" || e.Name == "" || e.AggregateID == "" || e.OccurredAt.IsZero():
		return e, Bad("eventId, eventName, aggregateId and occurredAt are required")
	}
	return e, nil
}

// Decode reads the event's data.
func (e Event) Decode(data any) error {
	if err := json.Unmarshal(e.Data, data); err != nil {
		return Bad("data: %w", err)
	}
	return nil
}

// Aggregate returns the row that the event is about.
func (e Event) Aggregate(kind ident.Kind) (int64, error) {
	return row(kind, "aggregateId", e.AggregateID)
}

type withUser struct {
	UserID string `json:"userId"`
}

// WithUser names the other person involved, such as who liked the post.
func (e Event) WithUser(user int64) Event { return e.With(withUser{ident.User.Format(user)}) }

// User returns the person that WithUser named.
func (e Event) User() (int64, error) {
	var data withUser
	if err := e.Decode(&data); err != nil {
		return 0, err
	}
	return row(ident.User, "data.userId", data.UserID)
}

func row(kind ident.Kind, field, id string) (int64, error) {
	if row := kind.Parse(id); row != 0 {
		return row, nil
	}
	return 0, Bad("%s is not the id of a %s", field, kind)
}
