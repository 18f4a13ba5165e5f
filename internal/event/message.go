package event

import (
	"errors"
	"fmt"
	"time"
)

// Message is what a topic carries: an envelope, or on an ingest topic a bare record.
type Message struct {
	Topic      Topic
	Key, Value []byte
	Place      Place
}

// Place is a message's position in Kafka. It is zero for one that comes straight from an outbox.
type Place struct {
	// TopicID changes when a topic is recreated, which restarts its offsets.
	TopicID   string
	Partition int
	Offset    int64
	SentAt    time.Time
}

// ErrBad marks an event that no retry can help. Its consumer makes it a dead letter and moves on.
var ErrBad = errors.New("bad event")

// Bad makes an error that wraps ErrBad.
func Bad(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrBad, fmt.Errorf(format, args...))
}

// Refusals is the error of a handler that finished a batch except for some messages. It maps their indexes
// to the reasons. A Later makes a held message, and any other reason a dead letter.
type Refusals map[int]error

func (r Refusals) Error() string { return fmt.Sprintf("%d messages were refused", len(r)) }

// OrNil is nil when nothing was refused.
func (r Refusals) OrNil() error {
	if len(r) == 0 {
		return nil
	}
	return r
}

// Later says that a message cannot be handled yet, though those behind it can.
type Later struct {
	// About optionally names what is incomplete until then, such as a merchant.
	About string
	Cause error
}

func (l Later) Error() string { return l.Cause.Error() }
func (l Later) Unwrap() error { return l.Cause }
