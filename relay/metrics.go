package relay

import (
	"errors"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
)

var (
	outboxSent    = telemetry.Counter("outbox_sent_total", "Events that Kafka acknowledged.", "database")
	outboxRetries = telemetry.Counter("outbox_retries_total", "Rounds of the relay that failed, and are tried again.", "database")

	consumed      = telemetry.Counter("consumer_messages_total", "Messages whose offsets were committed.", "consumer")
	handleSeconds = telemetry.Histogram("consumer_handle_seconds", "One try at a batch.", "consumer")
	delay         = telemetry.Gauge("consumer_delay_seconds", "How long the oldest message of the current batch had waited for it, or zero between batches.", "consumer")
	failures      = telemetry.Counter("consumer_failures_total", "Tries that failed, by the class of failure.", "consumer", "class")
	parked        = telemetry.Counter("consumer_parked_total", "Messages put into the dead letters.", "consumer")
	held          = telemetry.Counter("consumer_held_total", "Messages kept in PostgreSQL for a later try.", "consumer")

	logLosses = telemetry.Counter("kafka_losses_total", "Times that a topic's log was found cut or wiped.", "topic")
)

// The classes of failure.
const (
	brokerFailed = "kafka"
	storeDown    = "unavailable"
	notReady     = "not_ready"
	badEvent     = "bad_event"
	unexpected   = "internal"
)

func zeroOutboxMetrics(database string) {
	telemetry.Zeroed(outboxSent, []string{database})
	telemetry.Zeroed(outboxRetries, []string{database})
}

func zeroConsumerMetrics(consumer Consumer) {
	telemetry.Zeroed(delay, []string{consumer.Name})
	name := []string{consumer.Name}
	telemetry.Zeroed(logLosses, telemetry.Values(consumer.Topics...))
	telemetry.Zeroed(held, name)
	telemetry.Zeroed(consumed, name)
	telemetry.Zeroed(handleSeconds, name)
	telemetry.Zeroed(failures, name, []string{brokerFailed, storeDown, notReady, badEvent, unexpected})
	telemetry.Zeroed(parked, name)
}

// classOf classifies a handler's error.
func classOf(err error) string {
	if refusals, ok := errors.AsType[event.Refusals](err); ok {
		for _, reason := range refusals {
			if fault.Is(reason, fault.CodeUnavailable) {
				return storeDown
			}
		}
		return badEvent
	}
	switch {
	case errors.Is(err, event.ErrBad):
		return badEvent
	case errors.Is(err, loop.ErrNotYet):
		return notReady
	case fault.Is(err, fault.CodeUnavailable) || pg.LacksPrivilege(err):
		return storeDown
	}
	return unexpected
}
