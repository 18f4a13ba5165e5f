package history

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Violation is one broken promise, from P1 to P7 of docs/guarantees.md.
type Violation struct {
	Promise string
	At      time.Duration
	What    string
}

func (v Violation) String() string {
	return fmt.Sprintf("%s at %s: %s", v.Promise, v.At.Round(time.Millisecond), v.What)
}

type judge struct {
	facts
	history    *History
	violations []Violation
}

// Judge returns the violations in a finished history, the earliest first.
func Judge(h *History) []Violation {
	datePushes(h)
	j := &judge{facts: newFacts(h), history: h}
	for _, read := range h.Reads {
		j.shownPosts(read)
		j.missingPosts(read)
		j.access(read)
	}
	j.allowed()
	j.versions()
	j.inboxes()
	j.bills()
	for _, read := range h.Books {
		j.books(read)
	}
	j.failures()
	slices.SortStableFunc(j.violations, func(a, b Violation) int { return int(a.At - b.At) })
	return j.violations
}

func (j *judge) broke(promise string, at Span, format string, args ...any) {
	j.violations = append(j.violations, Violation{promise, at.End, fmt.Sprintf(format, args...)})
}

// failures allows the refusals that the clients' own races cause, and the time-out of a frozen server.
func (j *judge) failures() {
	for _, failure := range j.history.Failures {
		tooSlow := failure.Code == "LIMIT_EXCEEDED" && strings.Contains(failure.Message, "time limit")
		if failure.LostUpload {
			if !j.during(failure.Span) {
				j.broke("P4", failure.Span, "an upload was lost without a restore: %s", failure.Message)
			}
		} else if (failure.Code != "UNAVAILABLE" || !failure.Retryable) && !failure.Refused && !tooSlow {
			j.broke("P5", failure.Span, "an answer was %s: %s", failure.Code, failure.Message)
		}
	}
}
