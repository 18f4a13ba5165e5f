package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/vektah/gqlparser/v2/ast"
)

// canonical is the same for documents that differ only in spacing, comments, order and plain __typename fields:
// GraphQL Code Generator sorts what it lists, and clients with a cache add those fields. The order of mutations counts.
func canonical(document *ast.QueryDocument) string {
	return unordered(document.Operations, func(o *ast.OperationDefinition) string {
		return spelt(string(o.Operation), o.Name, unordered(o.VariableDefinitions, speltVariable), speltDirectives(o.Directives), speltSelections(o.SelectionSet, o.Operation == ast.Mutation))
	}) + unordered(document.Fragments, func(f *ast.FragmentDefinition) string {
		return spelt(f.Name, f.TypeCondition, unordered(f.VariableDefinition, speltVariable), speltDirectives(f.Directives), speltSelections(f.SelectionSet, f.TypeCondition == "Mutation"))
	})
}

func speltSelections(selections ast.SelectionSet, areMutations bool) string {
	each := lo.Compact(xslices.Map(selections, func(selection ast.Selection) string { return speltSelection(selection, areMutations) }))
	if !areMutations {
		slices.Sort(each)
	}
	return spelt(each...)
}

func speltSelection(selection ast.Selection, isMutation bool) string {
	switch s := selection.(type) {
	case *ast.Field:
		if s.Name == "__typename" && s.Alias == s.Name && len(s.Directives) == 0 {
			return ""
		}
		return spelt(s.Alias, s.Name, speltArguments(s.Arguments), speltDirectives(s.Directives), speltSelections(s.SelectionSet, false))
	case *ast.InlineFragment:
		return spelt("...on", s.TypeCondition, speltDirectives(s.Directives), speltSelections(s.SelectionSet, isMutation))
	case *ast.FragmentSpread:
		return spelt("...", s.Name, speltDirectives(s.Directives))
	}
	panic(fmt.Sprintf("a %T is no selection", selection))
}

func speltVariable(v *ast.VariableDefinition) string {
	return spelt(v.Variable, v.Type.String(), v.DefaultValue.String(), speltDirectives(v.Directives))
}

func speltDirectives(directives ast.DirectiveList) string {
	return unordered(directives, func(d *ast.Directive) string { return spelt(d.Name, speltArguments(d.Arguments)) })
}

func speltArguments(arguments ast.ArgumentList) string {
	return unordered(arguments, func(a *ast.Argument) string { return spelt(a.Name, a.Value.String()) })
}

func unordered[T any](items []T, spell func(T) string) string {
	return spelt(slices.Sorted(slices.Values(xslices.Map(items, spell)))...)
}

// spelt cannot make two lists look alike, since only a quoted value can hold a parenthesis or a space.
func spelt(parts ...string) string { return "(" + strings.Join(parts, " ") + ")" }
