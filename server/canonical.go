package server

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bradenaw/juniper/xslices"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/formatter"
)

// canonical is the same for documents that differ only in spacing, comments and order, since GraphQL Code Generator sorts what it lists.
// The order of mutations counts. It works on copies, as the document's own order is that of the answer.
func canonical(document *ast.QueryDocument) string {
	var sorted ast.QueryDocument
	for _, given := range sortedBy(document.Operations, func(o *ast.OperationDefinition) string { return o.Name }) {
		operation := *given
		operation.VariableDefinitions = sortedBy(given.VariableDefinitions, func(v *ast.VariableDefinition) string { return v.Variable })
		operation.SelectionSet = sortedSelections(given.SelectionSet, given.Operation == ast.Mutation)
		sorted.Operations = append(sorted.Operations, &operation)
	}
	for _, given := range sortedBy(document.Fragments, func(f *ast.FragmentDefinition) string { return f.Name }) {
		fragment := *given
		fragment.SelectionSet = sortedSelections(given.SelectionSet, given.TypeCondition == "Mutation")
		sorted.Fragments = append(sorted.Fragments, &fragment)
	}
	var spelling strings.Builder
	formatter.NewFormatter(&spelling, formatter.WithIndent("")).FormatQueryDocument(&sorted)
	return spelling.String()
}

func sortedSelections(selections ast.SelectionSet, areMutations bool) ast.SelectionSet {
	if !areMutations {
		selections = sortedBy(selections, nameOfSelection)
	}
	return xslices.Map(selections, func(selection ast.Selection) ast.Selection {
		switch given := selection.(type) {
		case *ast.Field:
			field := *given
			field.Arguments, field.SelectionSet = sortedBy(given.Arguments, func(a *ast.Argument) string { return a.Name }), sortedSelections(given.SelectionSet, false)
			return &field
		case *ast.InlineFragment:
			fragment := *given
			fragment.SelectionSet = sortedSelections(given.SelectionSet, areMutations)
			return &fragment
		}
		return selection
	})
}

func nameOfSelection(selection ast.Selection) string {
	switch s := selection.(type) {
	case *ast.Field:
		return s.Alias
	case *ast.FragmentSpread:
		return "..." + s.Name
	case *ast.InlineFragment:
		return "... on " + s.TypeCondition
	}
	return ""
}

func sortedBy[T any](items []T, name func(T) string) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(name(a), name(b)) })
}
