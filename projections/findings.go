package projections

import (
	"fmt"

	"github.com/refract/refract/internal/store/docstore"
)

const mostExamples = 10

// Drift is how a document is wrong.
type Drift string

const (
	Missing Drift = "missing"
	Extra   Drift = "extra"
	Changed Drift = "changed"
)

// Tally counts and hashes one side of an audit. Two sides with the same documents have the same tally.
type Tally struct {
	Count  int64  `json:"count"`
	Digest Digest `json:"digest"`
}

type Digest uint64

func (d Digest) String() string               { return fmt.Sprintf("%016x", uint64(d)) }
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (t *Tally) add(doc docstore.Stored) { t.Count, t.Digest = t.Count+1, t.Digest+Digest(doc.Digest) }

// Findings is the outcome of an audit.
type Findings struct {
	Projection string `json:"projection"`
	// OneIn is the number of audits that it takes to cover the table.
	OneIn  int64         `json:"sampledOneIn"`
	Source Tally         `json:"owner"`
	Table  Tally         `json:"table"`
	Drift  map[Drift]int `json:"drift"`
	// InFlight counts the documents that are behind, but whose events may yet come.
	InFlight int `json:"inFlight"`
	// Stalled says that the pipeline did not catch up, so documents that are only behind were not counted as drift.
	Stalled bool `json:"stalled"`
	// Examples describes the first few wrong documents.
	Examples []string `json:"examples"`
}

func newFindings(table string, oneIn int64) Findings {
	return Findings{Projection: table, OneIn: oneIn, Drift: map[Drift]int{Missing: 0, Extra: 0, Changed: 0}, Examples: []string{}}
}

// Wrong counts the documents that have drifted.
func (f Findings) Wrong() int { return f.Drift[Missing] + f.Drift[Extra] + f.Drift[Changed] }

func (f *Findings) note(kind Drift, refs []docstore.Ref) {
	f.Drift[kind] += len(refs)
	for _, ref := range refs[:min(len(refs), max(0, mostExamples-len(f.Examples)))] {
		f.Examples = append(f.Examples, fmt.Sprintf("%q is %s", ref.ID, kind))
	}
}
