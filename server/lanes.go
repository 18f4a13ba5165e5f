package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/bradenaw/juniper/xslices"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/server/shed"
)

var (
	// urgentFields protect someone, or take something down. They have a lane of their own, so no flood delays them.
	urgentFields = strings.Fields(`setBlocked setMuted removeFollower removeCommunityMember removeMerchantMember
		deletePost deleteAccount removeFromHistory clearHistory setPostTakenDown setUserSuspended
		setWordMuted setThreadMuted setReplyHidden setCommunityBanned setCommunityTakenDown deleteCommunity resolveReport`)
	searchFields = strings.Fields(`searchPosts searchUsers searchCommunities suggestedUsers trendingHashtags`)
	billFields   = strings.Fields(`merchant myMerchants`)
	billTypes    = strings.Fields(`Merchant Bill Reconciliation Discrepancy StatementImport`)
	// targetArguments name a row that many clients may write to at once.
	targetArguments = strings.Fields(`postId parentId quotedPostId communityId userId`)
)

// Lanes keep the kinds of work apart.
type Lanes struct{ reads, searches, bills, posts, writes, urgent, parsing *shed.Lane }

// NewLanes takes the time-out of a call to a store, and the size of the main database's pool.
// A write holds a connection while it waits for a lock, and a read of bills can hold one for long, so neither may take them all.
// Plain posts share a connection, and cost less the more of them do.
func NewLanes(storeTimeout time.Duration, connections int) Lanes {
	const most = 1000
	aim := storeTimeout / 8
	return Lanes{
		reads:    shed.NewLane("reads", 16, most, aim),
		searches: shed.NewLane("searches", 8, most, aim),
		bills:    shed.NewLane("bills", most, max(2, connections/2), aim),
		posts:    shed.NewLane("posts", 32, 4*connections, aim),
		parsing:  shed.NewLane("parsing", 8, 32, aim),
		writes:   shed.NewLane("writes", most, max(2, connections*3/4), aim),
		urgent:   shed.NewLane("urgent", most, max(2, connections*3/16), aim),
	}
}

func (l Lanes) all() []*shed.Lane {
	return []*shed.Lane{l.reads, l.searches, l.bills, l.posts, l.writes, l.urgent, l.parsing}
}

func (l Lanes) Loads() []shed.Load { return xslices.Map(l.all(), (*shed.Lane).Load) }

// ticket is an operation's place in a lane.
type ticket struct {
	lane *shed.Lane
	shed.Request
	// unpaid is the cost that is charged at its turn.
	unpaid int
	isUsed bool
}

const ticketStat = "ticket"

// ticketFor gives a write more patience than a read: a burst of writes should land, while a late page is of no use.
func (s *server) ticketFor(ctx context.Context, operation *graphql.OperationContext) ticket {
	t := ticket{lane: s.Lanes.reads, Request: shed.Request{Client: client(ctx), Patience: s.RequestTimeout / 20}}
	fields := graphql.CollectFields(operation, operation.Operation.SelectionSet, nil)
	fields = slices.DeleteFunc(slices.Clone(fields), among([]string{"__typename"}))
	if operation.Operation.Operation == ast.Mutation && len(fields) > 0 {
		t.lane, t.Patience, t.Target = s.Lanes.writes, s.RequestTimeout/2, targetOf(fields[0].Field, operation.Variables)
		if xslices.All(fields, among(urgentFields)) {
			t.lane = s.Lanes.urgent
		} else if len(fields) == 1 && fields[0].Name == "createPost" && t.Target == "" {
			t.lane = s.Lanes.posts
		}
	}
	if slices.ContainsFunc(fields, func(field graphql.CollectedField) bool { return readsBills(operation, field) }) {
		t.lane = s.Lanes.bills
	} else if slices.ContainsFunc(fields, among(searchFields)) {
		t.lane = s.Lanes.searches
	}
	key := operationKey{operation.OperationName, operation.RawQuery}
	if usual, known := s.usualTickets.Get(ctx, key); !known {
		s.usualTickets.Add(ctx, key, ticket{lane: t.lane, Request: shed.Request{Patience: t.Patience}})
	} else if usual.lane != t.lane && usual.lane != nil {
		s.usualTickets.Add(ctx, key, ticket{}) // its lane depends on its variables
	}
	return t
}

func readsBills(operation *graphql.OperationContext, field graphql.CollectedField) bool {
	if field.Name != "node" && field.Name != "nodes" {
		return among(billFields)(field)
	}
	return slices.ContainsFunc(graphql.CollectFields(operation, field.Selections, nil), func(selected graphql.CollectedField) bool {
		return selected.ObjectDefinition != nil && slices.Contains(billTypes, selected.ObjectDefinition.Name)
	})
}

func among(names []string) func(graphql.CollectedField) bool {
	return func(field graphql.CollectedField) bool { return slices.Contains(names, field.Name) }
}

func targetOf(field *ast.Field, variables map[string]any) string {
	given := map[string]any{}
	for _, argument := range field.Arguments {
		given[argument.Name], _ = argument.Value.Value(variables) // the executor reports a bad one
	}
	if input, ok := given["input"].(map[string]any); ok {
		given = input
	}
	for _, name := range targetArguments {
		if id, ok := given[name].(string); ok {
			return "target:" + id
		}
	}
	return ""
}

type operationKey struct{ name, query string }

// refuseEarly refuses a known operation before its token is checked, if its lane has no room even for a new client.
// A server that gets three times what it can do must refuse for a tenth of the cost of an answer, and the token alone is more than that.
func (s *server) refuseEarly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > 0 && r.ContentLength <= freeBytes && slices.ContainsFunc(s.Lanes.all(), (*shed.Lane).HasQueue) {
			body := make([]byte, r.ContentLength)
			read, _ := io.ReadFull(r.Body, body) // whoever reads on meets the same error
			r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body[:read]), r.Body))
			if t, known := s.usualTickets.Get(r.Context(), operationKey{gjson.GetBytes(body, "operationName").Str, gjson.GetBytes(body, "query").Str}); known && t.lane != nil {
				if err := t.lane.Check(t.Request); err != nil {
					refuse(w, r, http.StatusServiceUnavailable, err)
					return
				}
			}
		}
		next.ServeHTTP(w, r)
	})
}

// inTurn runs a query or a mutation when its lane has room. The events of an open subscription wait for no lane.
func (s *server) inTurn(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	if !is(ctx, ast.Query) && !is(ctx, ast.Mutation) {
		return next(ctx)
	}
	t, admitted := graphql.GetOperationContext(ctx).Stats.GetExtension(ticketStat).(*ticket)
	if !admitted { // next only sends the refusal
		return next(ctx)
	}
	if t.isUsed { // a stream asks again, which would run a refused operation after all
		return nil
	}
	t.isUsed = true
	leave, err := t.lane.Enter(ctx, t.Request)
	if err == nil {
		defer func() { leave(err == nil) }()
		err = s.charge(ctx, t.unpaid)
	}
	if err != nil {
		return &graphql.Response{Errors: gqlerror.List{present(context.WithoutCancel(ctx), err)}}
	}
	return next(ctx)
}
