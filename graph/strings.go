package graph

import (
	"bytes"
	"io"

	"github.com/99designs/gqlgen/graphql"
)

// MaxAnswer is the most bytes of data in an answer. A longer one has had text left out, and must not be sent.
const MaxAnswer = 16 << 20

// MarshalString stops at MaxAnswer. A cheap query can repeat one long text many times, and gqlgen builds the whole answer in memory.
func MarshalString(text string) graphql.Marshaler {
	return graphql.WriterFunc(func(answer io.Writer) {
		if hasRoom(answer) {
			graphql.MarshalString(text).MarshalGQL(answer)
		}
	})
}

func hasRoom(answer io.Writer) bool { return answer.(*bytes.Buffer).Len() <= MaxAnswer }

func UnmarshalString(value any) (string, error) { return graphql.UnmarshalString(value) }
