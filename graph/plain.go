package graph

import (
	"bytes"
	"context"
	"io"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/feed"
	"github.com/refract/refract/readers/gate"
)

// WritePlainFields is a field middleware. A plain field has no resolver and cannot fail, yet gqlgen gives each its own context
// and several closures, which is most of its work on a page. So those of posts and people are written straight to the answer.
func WritePlainFields(schema graphql.ExecutableSchema) graphql.FieldMiddleware {
	executable := schema.(*executableSchema)
	return func(ctx context.Context, next graphql.Resolver) (any, error) {
		result, err := next(ctx)
		// gqlgen caches a selection by its address, and only in a query does the scope that keeps ours alive last as long as that cache.
		if err != nil || graphql.GetOperationContext(ctx).Operation.Operation != ast.Query {
			return result, err
		}
		switch value := result.(type) {
		case *gate.Post:
			return plainPost.marshal(ctx, executable, (*executionContext)._Post, value), nil
		case *gate.User:
			return plainUser.marshal(ctx, executable, (*executionContext)._User, value), nil
		case []*gate.User:
			return plainUser.marshalList(ctx, value), nil
		case []*feed.FeedEdge:
			return plainFeedEdge.marshalList(ctx, value), nil
		case []*page.Edge[*gate.Post]:
			return plainPostEdge.marshalList(ctx, value), nil
		case []*page.Edge[*gate.User]:
			return plainUserEdge.marshalList(ctx, value), nil
		}
		return result, nil
	}
}

// writer adds a value to the answer, as JSON.
type writer[T any] func(answer *bytes.Buffer, value T)

func (write writer[T]) of(value T) graphql.Marshaler {
	return graphql.WriterFunc(func(answer io.Writer) { write(answer.(*bytes.Buffer), value) })
}

// plainField makes a field's writer for what is selected below it. That is nil unless all of it is plain.
type plainField[T any] func(*graphql.OperationContext, ast.SelectionSet) writer[*T]

// plainObject lists the plain fields of a type of the schema. gqlgen writes any that it leaves out.
type plainObject[T any] struct {
	name   string
	fields map[string]plainField[T]
}

// selection is what an operation asks of an object, with its fragments and directives applied.
type selection[T any] struct {
	fields []graphql.CollectedField
	// writers has nil for each field in others.
	writers []writer[*T]
	others  ast.SelectionSet
}

func (o *plainObject[T]) selected(operation *graphql.OperationContext, asked ast.SelectionSet) *selection[T] {
	satisfies := []string{o.name}
	for _, abstract := range parsedSchema.Implements[o.name] {
		satisfies = append(satisfies, abstract.Name)
	}
	s := &selection[T]{fields: graphql.CollectFields(operation, asked, satisfies)}
	s.writers = make([]writer[*T], len(s.fields))
	for i, field := range s.fields {
		if field.Name == "__typename" {
			s.writers[i] = func(answer *bytes.Buffer, _ *T) { writeString(answer, o.name) }
		} else if plain := o.fields[field.Name]; plain != nil {
			s.writers[i] = plain(operation, field.Selections)
		}
		if s.writers[i] == nil {
			merged := *field.Field
			merged.SelectionSet, merged.Directives = field.Selections, nil
			s.others = append(s.others, &merged)
		}
	}
	return s
}

// selectedHere is for the current field. The items of a list share it.
func (o *plainObject[T]) selectedHere(ctx context.Context) *selection[T] {
	asked := graphql.GetFieldContext(ctx).Field.Selections
	s, _ := load.Once(ctx, [2]any{o, &asked[0]}, func() (*selection[T], error) { return o.selected(graphql.GetOperationContext(ctx), asked), nil })
	return s
}

// writeWhole is for a selection without others. An alias is a GraphQL name, so it needs no escaping.
func (s *selection[T]) writeWhole(answer *bytes.Buffer, value *T) {
	answer.WriteByte('{')
	for i, write := range s.writers {
		if i > 0 {
			answer.WriteByte(',')
		}
		answer.WriteByte('"')
		answer.WriteString(s.fields[i].Alias)
		answer.WriteString(`":`)
		write(answer, value)
	}
	answer.WriteByte('}')
}

// marshal has gqlgen's function for the type resolve the other fields.
func (o *plainObject[T]) marshal(
	ctx context.Context, schema *executableSchema, resolve func(*executionContext, context.Context, ast.SelectionSet, *T) graphql.Marshaler, value *T,
) any {
	if value == nil {
		return value
	}
	s := o.selectedHere(ctx)
	if len(s.others) == 0 {
		return writer[*T](s.writeWhole).of(value)
	}
	others, ok := resolve(newExecutionContext(graphql.GetOperationContext(ctx), schema, nil), ctx, s.others, value).(*graphql.FieldSet)
	if !ok {
		return graphql.Null
	}
	all, resolved := graphql.NewFieldSet(s.fields), others.Values
	for i, write := range s.writers {
		if write != nil {
			all.Values[i] = write.of(value)
		} else {
			all.Values[i], resolved = resolved[0], resolved[1:]
		}
	}
	return all
}

// marshalList leaves a list to gqlgen unless all is plain, since only its goroutine for each item lets the loaders batch.
func (o *plainObject[T]) marshalList(ctx context.Context, values []*T) any {
	if len(values) == 0 {
		return values
	}
	s := o.selectedHere(ctx)
	if len(s.others) > 0 {
		return values
	}
	return writer[[]*T](func(answer *bytes.Buffer, values []*T) {
		const usualItem = 700
		answer.Grow(len(values) * usualItem) // once, instead of doubling many times
		writeList(answer, values, s.writeWhole)
	}).of(values)
}
