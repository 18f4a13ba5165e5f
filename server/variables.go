package server

import (
	"cmp"
	"reflect"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/refract/refract/server/measure"
)

// checkVariables refuses the values that gqlparser lets through and gqlgen cannot take.
func checkVariables(schema *ast.Schema, operation *graphql.OperationContext) *gqlerror.Error {
	nulls := nullVariables{}
	for _, variable := range operation.Operation.VariableDefinitions {
		value, given := operation.Variables[variable.Variable]
		if err := checkEnums(schema, variable.Variable, variable.Type, value); err != nil {
			return err
		}
		if given && value == nil && variable.DefaultValue != nil {
			nulls[variable.Variable] = true
		}
	}
	if len(nulls) == 0 {
		return nil
	}
	return nulls.checkSelections(operation.Operation.SelectionSet)
}

// checkEnums refuses an enum value in another case. Enums are bound to plain string types, which would take it as it is.
func checkEnums(schema *ast.Schema, name string, typ *ast.Type, value any) *gqlerror.Error {
	definition := schema.Types[typ.Name()]
	switch value := value.(type) {
	case nil:
	case string:
		if definition.Kind == ast.Enum && definition.EnumValues.ForName(value) == nil {
			return gqlerror.ErrorPathf(ast.Path{ast.PathName(name)}, "%s is not a valid %s", value, definition.Name)
		}
	case map[string]any:
		for _, field := range definition.Fields {
			if err := checkEnums(schema, field.Name, field.Type, value[field.Name]); err != nil {
				return err
			}
		}
	default:
		// A single value given for a list has been wrapped in a slice of its own type.
		if list := reflect.ValueOf(value); list.Kind() == reflect.Slice {
			for i := range list.Len() {
				if err := checkEnums(schema, name, typ, list.Index(i).Interface()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// nullVariables are those given as null in spite of a default, which validation allows in a non-null position.
type nullVariables map[string]bool

func (n nullVariables) checkSelections(set ast.SelectionSet) *gqlerror.Error {
	for selection := range measure.Selections(set) {
		var directives ast.DirectiveList
		switch selection := selection.(type) {
		case *ast.InlineFragment:
			directives = selection.Directives
		case *ast.FragmentSpread:
			directives = selection.Directives
		case *ast.Field:
			directives = selection.Directives
			if err := cmp.Or(n.checkArguments(selection.Arguments), n.checkSelections(selection.SelectionSet)); err != nil {
				return err
			}
		}
		for _, directive := range directives {
			if err := n.checkArguments(directive.Arguments); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n nullVariables) checkArguments(arguments ast.ArgumentList) (err *gqlerror.Error) {
	for _, argument := range arguments {
		err = cmp.Or(err, n.checkValue(argument.Value))
	}
	return err
}

func (n nullVariables) checkValue(value *ast.Value) (err *gqlerror.Error) {
	if value.Kind == ast.Variable && n[value.Raw] && value.ExpectedType != nil && value.ExpectedType.NonNull {
		return gqlerror.ErrorPathf(ast.Path{ast.PathName(value.Raw)}, "cannot be null, since it is used as a %s", value.ExpectedType)
	}
	for _, child := range value.Children {
		err = cmp.Or(err, n.checkValue(child.Value))
	}
	return err
}
