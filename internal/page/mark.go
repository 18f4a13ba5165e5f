package page

import "time"

// Mark is the position in most lists: a key, and an id that breaks its ties.
// A time serves as a key in microseconds, which is PostgreSQL's precision.
type Mark struct {
	Key int64 `json:"k" bson:"key"`
	ID  int64 `json:"i" bson:"id"`
}

// Top lies before everything in a descending list, as the zero Mark does in an ascending one.
var Top = At(time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC), 0)

// At makes a position in a list that is ordered by time.
func At(t time.Time, id int64) Mark { return Mark{t.UnixMicro(), id} }

// Time undoes At.
func (m Mark) Time() time.Time { return time.UnixMicro(m.Key) }

// Less compares in ascending order.
func (m Mark) Less(other Mark) bool {
	return m.Key < other.Key || m.Key == other.Key && m.ID < other.ID
}
