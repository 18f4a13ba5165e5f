package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"

	"github.com/99designs/gqlgen/graphql"

	"github.com/refract/refract/internal/fault"
)

// readRequest reads an operation from a URL or a body. With an error it returns the status to refuse it with.
func (s *server) readRequest(w http.ResponseWriter, r *http.Request) (params *graphql.RawParams, status int, err error) {
	var request struct {
		graphql.RawParams
		// These name a persisted operation: the first as GraphQL over HTTP proposes, and the second as Relay's guide does.
		DocumentID string `json:"documentId"`
		DocID      string `json:"doc_id"`
	}
	params = &request.RawParams
	switch r.Method {
	case http.MethodGet:
		given := r.URL.Query()
		params.Query, params.OperationName = given.Get("query"), given.Get("operationName")
		request.DocumentID, request.DocID = given.Get("documentId"), given.Get("doc_id")
		err = cmp.Or(decode("variables", []byte(cmp.Or(given.Get("variables"), "null")), &params.Variables),
			decode("extensions", []byte(cmp.Or(given.Get("extensions"), "null")), &params.Extensions))
	case http.MethodPost:
		var body []byte
		if body, status, err = s.readBody(w, r); err != nil {
			return nil, status, err
		}
		if most := valuesPerToken * s.MaxTokens; hasMoreValues(body, most) {
			return nil, http.StatusRequestEntityTooLarge, fault.LimitExceeded("the request is past the limit of %d JSON values", most)
		}
		err = decode("the body", body, &request)
	default:
		w.Header().Set("Allow", "GET, POST")
		return nil, http.StatusMethodNotAllowed, fault.BadInput("", "send a GET or a POST")
	}
	if id := cmp.Or(request.DocumentID, request.DocID); id != "" && params.Query == "" {
		params.Extensions = map[string]any{persistedQuery: map[string]any{"version": 1, persistedID: id}}
	}
	if err == nil && params.Query == "" && params.Extensions[persistedQuery] == nil {
		err = fault.BadInput("query", "the request has no query")
	}
	return params, http.StatusBadRequest, err
}

// readBody takes JSON only, which a form on another site cannot send without asking first.
func (s *server) readBody(w http.ResponseWriter, r *http.Request) (body []byte, status int, err error) {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != plainJSON {
		return nil, http.StatusUnsupportedMediaType, fault.BadInput("", "the Content-Type must be %s", plainJSON)
	}
	tooLong := r.ContentLength > int64(s.MaxBody)
	if !tooLong {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, int64(s.MaxBody)))
	}
	switch {
	case tooLong, errors.As(err, new(*http.MaxBytesError)):
		return nil, http.StatusRequestEntityTooLarge, fault.LimitExceeded("the request is past the body size limit of %d bytes", s.MaxBody)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, http.StatusRequestTimeout, fault.LimitExceeded("the request did not arrive within the limit of %s", s.ClientTimeout)
	case err != nil:
		return nil, http.StatusBadRequest, fault.BadInput("", "the body is incomplete")
	}
	return body, http.StatusTooManyRequests, s.chargeBytes(r.Context(), len(body))
}

// valuesPerToken leaves room for a full batch of bills several times over.
const valuesPerToken = 5

// hasMoreValues counts without decoding, which can take fifty times a value's own bytes.
func hasMoreValues(encoded []byte, most int) bool {
	values, inString := 0, false
	for i := 0; i < len(encoded) && values <= most; i++ {
		switch c := encoded[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == ',' || c == '[' || c == '{'):
			values++
		}
	}
	return values > most
}

// decode keeps numbers as text, so that no amount passes through a float.
func decode(what string, encoded []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimPrefix(mismatch.Field, "RawParams.") // which is how the decoder names an embedded field
		return fault.BadInput(field, "%s cannot be a JSON %s", cmp.Or(field, what), mismatch.Value)
	}
	if err != nil {
		return fault.BadInput("", "%s cannot be read as JSON: %v", what, err)
	}
	return nil
}
