package graph

import (
	"bytes"

	"github.com/99designs/gqlgen/graphql"
)

// MaxResponse is the most bytes of data in a response. A longer one has had text left out, and must not be sent.
const MaxResponse = 16 << 20

// MarshalString stops at MaxResponse. A cheap query can repeat one long text many times, and gqlgen builds the whole response in memory.
func MarshalString(text string) graphql.Marshaler {
	return writer[string](writeString[string]).of(text)
}

func writeString[S ~string](answer *bytes.Buffer, text S) {
	if answer.Len() <= MaxResponse {
		graphql.MarshalString(string(text)).MarshalGQL(answer)
	}
}

func UnmarshalString(value any) (string, error) { return graphql.UnmarshalString(value) }
