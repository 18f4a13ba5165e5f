package graph

import (
	"bytes"
	"context"
	"io"
	"unique"

	"github.com/99designs/gqlgen/graphql"
	"github.com/maypok86/otter/v2"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/readers"
)

const reuseBudget = 32 << 20

// Reuse is a field middleware that spares gqlgen its dearest work. A post's plain fields, those that need no resolver,
// follow from the value that the gate has just returned. So for an equal value it hands back the JSON that gqlgen wrote before.
func Reuse(schema graphql.ExecutableSchema) graphql.FieldMiddleware {
	r := reuse{schema.(*executableSchema), otter.Must(&otter.Options[shownPost, []written]{
		MaximumWeight: reuseBudget,
		Weigher: func(key shownPost, fields []written) uint32 {
			size := 500 + key.post.Bytes() + key.author.Bytes() // the key keeps its cards alive
			for _, field := range fields {
				size += 50 + len(field)
			}
			return uint32(size)
		},
	})}
	return func(ctx context.Context, next graphql.Resolver) (any, error) {
		result, err := next(ctx)
		switch value := result.(type) {
		case *readers.Post:
			if value != nil && err == nil && inQuery(ctx) {
				return r.post(ctx, value), nil
			}
		case []*readers.FeedEdge:
			if edges, ok := r.edgesInTurn(ctx, value); ok {
				return edges, err
			}
		}
		return result, err
	}
}

type reuse struct {
	schema *executableSchema
	kept   *otter.Cache[shownPost, []written]
}

// inQuery leaves out mutations and subscriptions, whose posts are new.
func inQuery(ctx context.Context) bool {
	return graphql.GetOperationContext(ctx).Operation.Operation == ast.Query
}

// shownPost is all that the JSON of some plain fields depends on. Cards never change, so their addresses stand for them.
type shownPost struct {
	fields unique.Handle[string]
	post   readers.Post
	author readers.User
}

// written is a value as JSON.
type written []byte

func write(value graphql.Marshaler) written {
	var json bytes.Buffer
	value.MarshalGQL(&json)
	return bytes.Clone(json.Bytes())
}

func (w written) MarshalGQL(answer io.Writer) {
	if hasRoom(answer) {
		_, _ = answer.Write(w)
	}
}

// post keeps the whole object if all its fields are plain, and otherwise each plain field.
func (r reuse) post(ctx context.Context, post *readers.Post) graphql.Marshaler {
	s := r.selected(ctx, "Post")
	key := shownPost{s.signature, *post, *post.Author}
	key.post.Author = nil
	plain, known := r.kept.GetIfPresent(key)
	if !known {
		object, ok := s.executor._Post(ctx, s.plain, post).(*graphql.FieldSet)
		switch {
		case !ok:
			return graphql.Null
		case len(s.resolved) == 0:
			plain = []written{write(object)}
		default:
			plain = each.To(object.Values, write)
		}
		r.kept.Set(key, plain)
	}
	if len(s.resolved) == 0 {
		return &plain[0]
	}
	rest, ok := s.executor._Post(ctx, s.resolved, post).(*graphql.FieldSet)
	if !ok {
		return graphql.Null
	}
	whole, resolved := graphql.NewFieldSet(s.fields), rest.Values
	for i, isPlain := range s.isPlain {
		if isPlain {
			whole.Values[i], plain = &plain[0], plain[1:]
		} else {
			whole.Values[i], resolved = resolved[0], resolved[1:]
		}
	}
	return whole
}

// edgesInTurn does without gqlgen's goroutine for each edge, where no field has a loader to wait for.
func (r reuse) edgesInTurn(ctx context.Context, edges []*readers.FeedEdge) (graphql.Array, bool) {
	s := r.selected(ctx, "FeedEdge")
	if len(s.resolved) > 0 {
		return nil, false
	}
	return each.To(edges, func(edge *readers.FeedEdge) graphql.Marshaler { return s.executor._FeedEdge(ctx, s.plain, edge) }), true
}
