package server

import (
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/server/shed"
)

func TestEachOperationHasItsLane(t *testing.T) {
	s := &server{usualTickets: newQueryCache(func(operationKey, ticket) int { return 1 })}
	s.Lanes = NewLanes(time.Second, 16)
	laneOf := func(query string, variables map[string]any) *shed.Lane {
		document, errs := gqlparser.LoadQueryWithRules(graph.NewExecutableSchema(graph.Config{}).Schema(), query, nil)
		require.Empty(t, errs)
		return s.ticketFor(t.Context(), &graphql.OperationContext{RawQuery: query, Doc: document, Operation: document.Operations[0], Variables: variables}).lane
	}
	for query, lane := range map[string]string{
		`{ node(id: "x") { ... on Post { text } } }`:                            "reads",
		`{ node(id: "x") { ...M } } fragment M on Merchant { name }`:            "bills",
		`{ searchUsers(query: "x") { __typename } myMerchants { __typename } }`: "bills",
		`{ searchUsers(query: "x") { __typename } me { id } }`:                  "searches",
		`mutation { deleteAccount { __typename } }`:                             "urgent",
		`mutation { deleteAccount { __typename } createAccountExport { id } }`:  "writes",
	} {
		assert.Equal(t, lane, laneOf(query, nil).Load().Lane, query)
	}

	const post = `mutation($input: CreatePostInput!) { createPost(input: $input) { __typename } }`
	require.Same(t, s.Lanes.posts, laneOf(post, map[string]any{"input": map[string]any{"text": "x"}}))
	require.Same(t, s.Lanes.writes, laneOf(post, map[string]any{"input": map[string]any{"text": "x", "communityId": "y"}}))
	usual, _ := s.usualTickets.Get(t.Context(), operationKey{"", post})
	require.Nil(t, usual.lane, "so it is not refused before its variables are read")
}
