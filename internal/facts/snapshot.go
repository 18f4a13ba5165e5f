package facts

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/social/rule"
)

// Moment is a point in the database's history.
type Moment struct {
	At       rule.Instant
	Snapshot Snapshot
}

// Snapshot is PostgreSQL's text for which transactions had ended: "xmin:xmax:xip,xip".
type Snapshot string

// parts returns the first id that had not ended, and those below it that were still running.
func (s Snapshot) parts() (xmax uint64, running []uint64) {
	numbers := xslices.Map(strings.FieldsFunc(string(s), func(r rune) bool { return r == ':' || r == ',' }), func(digits string) uint64 {
		number, _ := strconv.ParseUint(digits, 10, 64) // PostgreSQL wrote them
		return number
	})
	if len(numbers) < 2 {
		return 0, nil
	}
	return numbers[1], numbers[2:]
}

// Sees says whether a transaction had ended.
func (s Snapshot) Sees(transaction uint64) bool {
	xmax, running := s.parts()
	return transaction < xmax && !slices.Contains(running, transaction)
}

// covers says whether s sees every transaction that another snapshot sees. Every snapshot covers the empty one.
func (s Snapshot) covers(other Snapshot) bool {
	xmax, running := s.parts()
	otherXmax, otherRunning := other.parts()
	return xmax >= otherXmax && !slices.ContainsFunc(running, func(id uint64) bool { return id < otherXmax && !slices.Contains(otherRunning, id) })
}
