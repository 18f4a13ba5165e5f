package measure

import (
	"iter"

	"github.com/vektah/gqlparser/v2/ast"
)

// Selections yields what a validated set holds at its own level, the content of its fragments included.
func Selections(set ast.SelectionSet) iter.Seq[ast.Selection] {
	return func(yield func(ast.Selection) bool) { yieldAll(set, yield) }
}

func yieldAll(set ast.SelectionSet, yield func(ast.Selection) bool) bool {
	for _, selection := range set {
		var inside ast.SelectionSet
		switch selection := selection.(type) {
		case *ast.InlineFragment:
			inside = selection.SelectionSet
		case *ast.FragmentSpread:
			inside = selection.Definition.SelectionSet
		}
		if !yield(selection) || !yieldAll(inside, yield) {
			return false
		}
	}
	return true
}
