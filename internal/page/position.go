package page

import (
	"time"

	"github.com/bradenaw/juniper/xslices"
)

// Position is the position in most lists: a key, and an id that breaks its ties.
// A time serves as a key in microseconds, which is PostgreSQL's precision.
type Position struct {
	Key int64 `json:"k" bson:"key"`
	ID  int64 `json:"i" bson:"id"`
}

// Top comes before everything in a descending list, as the zero Position does in an ascending one.
var Top = At(time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC), 0)

// At makes a position in a list that is ordered by time.
func At(t time.Time, id int64) Position { return Position{t.UnixMicro(), id} }

// Time undoes At.
func (p Position) Time() time.Time { return time.UnixMicro(p.Key) }

// Less compares in ascending order.
func (p Position) Less(other Position) bool {
	return p.Key < other.Key || p.Key == other.Key && p.ID < other.ID
}

// IDs returns the id of each position.
func IDs(positions []Position) []int64 {
	return xslices.Map(positions, func(p Position) int64 { return p.ID })
}
