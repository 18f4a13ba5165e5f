package server

import (
	"context"
	"reflect"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

// exactEnums refuses an enum value in another case. gqlparser lets one through in a
// variable, and enums are bound to plain string types, which would take it as it is.
type exactEnums struct{ schema *ast.Schema }

func (exactEnums) ExtensionName() string                   { return "ExactEnums" }
func (exactEnums) Validate(graphql.ExecutableSchema) error { return nil }

func (e exactEnums) MutateOperationContext(_ context.Context, operation *graphql.OperationContext) *gqlerror.Error {
	for _, variable := range operation.Operation.VariableDefinitions {
		if err := e.check(variable.Variable, variable.Type, operation.Variables[variable.Variable]); err != nil {
			errcode.Set(err, errcode.ValidationFailed)
			return err
		}
	}
	return nil
}

func (e exactEnums) check(name string, typ *ast.Type, value any) *gqlerror.Error {
	definition := e.schema.Types[typ.Name()]
	switch value := value.(type) {
	case nil:
	case string:
		if definition.Kind == ast.Enum && definition.EnumValues.ForName(value) == nil {
			return gqlerror.ErrorPathf(ast.Path{ast.PathName(name)}, "%s is not a valid %s", value, definition.Name)
		}
	case map[string]any:
		for _, field := range definition.Fields {
			if err := e.check(field.Name, field.Type, value[field.Name]); err != nil {
				return err
			}
		}
	default:
		// A single value given for a list has been wrapped in a slice of its own type.
		if list := reflect.ValueOf(value); list.Kind() == reflect.Slice {
			for i := range list.Len() {
				if err := e.check(name, typ, list.Index(i).Interface()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
