package server

import (
	"cmp"
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/internal/fault"
)

const (
	plainJSON   = "application/json"
	graphQLJSON = "application/graphql-response+json"
	eventStream = "text/event-stream"
)

// overHTTP is GraphQL over HTTP, answered as JSON or as an event stream. gqlgen's transports
// choose between those before they know the operation, and miss some of the specification's statuses.
type overHTTP struct{ *server }

func (overHTTP) Supports(*http.Request) bool { return true }

func (s overHTTP) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	ctx := r.Context()
	jsonType, takesEvents := accepted(r)
	params, status, err := s.readRequest(w, r)
	if err != nil {
		refuse(w, r, status, err)
		return
	}
	operation, errs := createOperation(ctx, executor, params)
	answer := func(ctx context.Context) (graphql.ResponseHandler, context.Context) {
		return executor.DispatchOperation(ctx, operation)
	}
	subscribes := operation.Operation != nil && operation.Operation.Operation == ast.Subscription
	switch {
	case errs != nil:
		rejection := executor.DispatchError(graphql.WithOperationContext(ctx, operation), errs)
		// A client takes an error inside a stream for final, and tries again after a status.
		if status := rejectionStatus(jsonType, rejection.Errors); !takesEvents || jsonType != "" && !subscribes || retryAfter(rejection) > 0 {
			writeJSON(w, r, status, rejection)
			return
		}
		answer = only(rejection)
	case r.Method == http.MethodGet && operation.Operation.Operation == ast.Mutation:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, r, http.StatusMethodNotAllowed, fault.BadInput("", "a mutation needs a POST"))
		return
	case subscribes && !takesEvents:
		refuse(w, r, http.StatusNotAcceptable, fault.BadInput("", "a subscription needs a WebSocket, or Accept: %s", eventStream))
		return
	}
	if subscribes {
		s.streamEvents(w, r, errs == nil, answer)
		return
	}
	responses, ctx := answer(ctx)
	switch response := responses(ctx); {
	case response == nil: // the client has gone
	case retryAfter(response) > 0:
		writeJSON(w, r, rejectionStatus(jsonType, response.Errors), response)
	case takesEvents && jsonType == "":
		s.streamEvents(w, r, false, only(response))
	default:
		writeJSON(w, r, http.StatusOK, response)
	}
}

func only(response *graphql.Response) func(context.Context) (graphql.ResponseHandler, context.Context) {
	return func(ctx context.Context) (graphql.ResponseHandler, context.Context) {
		return graphql.OneShot(response), ctx
	}
}

// accepted returns the first kind of JSON that a client lists, if any, and whether it lists event streams.
func accepted(r *http.Request) (jsonType string, events bool) {
	for entry := range strings.SplitSeq(r.Header.Get("Accept"), ",") {
		mediaType, _, _ := mime.ParseMediaType(entry)
		if jsonType == "" && (mediaType == plainJSON || mediaType == graphQLJSON) {
			jsonType = mediaType
		}
		events = events || mediaType == eventStream
	}
	return jsonType, events
}

// rejectionStatus is for an operation that did not run. Clients of plain JSON read errors only from a 200.
func rejectionStatus(jsonType string, errs gqlerror.List) int {
	switch code := errs[0].Extensions["code"]; {
	case code == fault.CodeRateLimited:
		return http.StatusTooManyRequests
	case code == fault.CodeUnavailable:
		return http.StatusServiceUnavailable
	case jsonType == graphQLJSON && code != codeUnknownHash:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// retryAfter is in milliseconds, and zero unless an operation was refused for now.
func retryAfter(response *graphql.Response) (milliseconds int64) {
	if len(response.Errors) > 0 && len(response.Data) == 0 {
		milliseconds, _ = response.Errors[0].Extensions[retryAfterKey].(int64)
	}
	return milliseconds
}

func refuse(w http.ResponseWriter, r *http.Request, status int, err error) {
	writeJSON(w, r, status, &graphql.Response{Errors: gqlerror.List{present(r.Context(), err)}})
}

var bodies = sync.Pool{New: func() any { return new([]byte) }}

func writeJSON(w http.ResponseWriter, r *http.Request, status int, response *graphql.Response) {
	jsonType, _ := accepted(r)
	w.Header().Set("Content-Type", cmp.Or(jsonType, plainJSON)+"; charset=utf-8")
	if milliseconds := retryAfter(response); milliseconds > 0 {
		w.Header().Set("Retry-After", strconv.FormatInt((milliseconds+999)/1000, 10))
	}
	buffer := bodies.Get().(*[]byte)
	defer bodies.Put(buffer)
	body := appendEncoded((*buffer)[:0], response)
	*buffer = body
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// appendEncoded leaves out the data of an operation that never ran, where gqlgen would write null.
func appendEncoded(body []byte, response *graphql.Response) []byte {
	if len(response.Errors)+len(response.Extensions) == 0 && len(response.Data) > 0 { // json.Marshal would validate the data again
		return append(append(append(body, `{"data":`...), response.Data...), '}')
	}
	encoded, err := json.Marshal(struct {
		Errors     gqlerror.List   `json:"errors,omitempty"`
		Data       json.RawMessage `json:"data,omitempty"`
		Extensions map[string]any  `json:"extensions,omitempty"`
	}{response.Errors, response.Data, response.Extensions})
	if err != nil {
		panic(err) // gqlgen wrote invalid JSON
	}
	return append(body, encoded...)
}
