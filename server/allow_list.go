package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/refract/refract/internal/fault"
)

const persistedQuery, persistedID = "persistedQuery", "sha256Hash"

// AllowList holds the only operations that a server runs. A nil one allows all.
type AllowList struct {
	byID map[string]string
	// spellings holds each document in its canonical form.
	spellings map[string]bool
}

// ReadAllowList joins some manifests. Without any it returns nil.
func ReadAllowList(paths []string) (list *AllowList, err error) {
	for _, path := range paths {
		list = cmp.Or(list, &AllowList{map[string]string{}, map[string]bool{}})
		if err := list.add(strings.TrimSpace(path)); err != nil {
			return nil, fmt.Errorf("the manifest %s: %w", path, err)
		}
	}
	return list, nil
}

func (l *AllowList) add(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	documents, err := documentsOf(content)
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		return errors.New("it lists no operation")
	}
	for id, query := range documents {
		document, err := parser.ParseQuery(&ast.Source{Input: query})
		if err != nil || len(document.Operations) == 0 {
			return fmt.Errorf("%q is no GraphQL operation: %w", id, cmp.Or(err, errors.New("it is empty, or only fragments")))
		}
		if known, isTaken := l.byID[id]; isTaken && known != query {
			return fmt.Errorf("an earlier manifest has another operation under the id %q", id)
		}
		l.byID[id], l.spellings[canonical(document)] = query, true
	}
	return nil
}

// documentsOf reads Apollo's manifest, or the object of texts by id that Relay and GraphQL Code Generator write.
func documentsOf(manifest []byte) (documents map[string]string, err error) {
	var apollo struct {
		Format     string
		Operations []struct{ ID, Body string }
	}
	if json.Unmarshal(manifest, &apollo) == nil && apollo.Format == "apollo-persisted-query-manifest" {
		documents = map[string]string{}
		for _, operation := range apollo.Operations {
			documents[operation.ID] = operation.Body
		}
	} else if err := json.Unmarshal(manifest, &documents); err != nil {
		return nil, fmt.Errorf("it is neither Apollo's, nor a JSON object of operations by their ids: %w", err)
	}
	return documents, nil
}

func (l *AllowList) check(document *ast.QueryDocument) error {
	if l != nil && !l.spellings[canonical(document)] {
		return fault.Forbidden("this operation is not on the server's allow-list")
	}
	return nil
}

func (*AllowList) ExtensionName() string                   { return "AllowList" }
func (*AllowList) Validate(graphql.ExecutableSchema) error { return nil }

// MutateOperationParameters puts a listed id's text in its place. Any other id is left to the automatic persisted queries.
func (l *AllowList) MutateOperationParameters(_ context.Context, params *graphql.RawParams) *gqlerror.Error {
	persisted, _ := params.Extensions[persistedQuery].(map[string]any)
	if id, _ := persisted[persistedID].(string); l != nil && l.byID[id] != "" {
		params.Query = l.byID[id]
		delete(params.Extensions, persistedQuery)
	}
	return nil
}
