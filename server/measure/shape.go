// Package measure checks the size of a GraphQL operation before it runs: its shape before it is validated,
// since validation takes quadratic time, and its cost afterwards. It asks no store.
package measure

import (
	"github.com/samber/lo"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/refract/refract/internal/fault"
)

const (
	// workPerToken is the validation that a query may ask for, in steps for each token of the limit.
	workPerToken = 10
	// longestName matters because validation copies a name for each use, and the answer repeats an alias for each object.
	longestName = 256
)

// Shape holds the limits on a query's text.
type Shape struct {
	Tokens, Depth, Aliases int
	Introspection          bool
}

// Parse parses a query, unless it exceeds a limit. A syntax error is the parser's own.
func (s Shape) Parse(query string) (*ast.QueryDocument, error) {
	if err := s.checkTokens(query); err != nil {
		return nil, err
	}
	document, err := parser.ParseQuery(&ast.Source{Input: query})
	if err != nil {
		return nil, err
	}
	return document, s.check(document)
}

func (s Shape) check(document *ast.QueryDocument) error {
	w := walk{Shape: s, fragments: map[string]*ast.FragmentDefinition{}, open: map[*ast.FragmentDefinition]bool{}, slots: map[slotKey]*slot{}}
	for _, fragment := range document.Fragments {
		if w.fragments[fragment.Name] == nil {
			w.fragments[fragment.Name] = fragment
		}
	}
	for _, operation := range document.Operations {
		w.aliases = 0
		for _, variable := range operation.VariableDefinitions {
			w.work += valueSize(variable.DefaultValue, 1) + directivesSize(variable.Directives)
		}
		w.work += directivesSize(operation.Directives)
		if err := w.selections(operation.SelectionSet, place{in: &slot{}}); err != nil {
			return err
		}
	}
	for _, fragment := range document.Fragments {
		if _, used := w.open[fragment]; !used {
			if err := w.spread(fragment, place{in: &slot{}}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Shape) checkTokens(query string) error {
	tokens, brackets := lexer.New(&ast.Source{Input: query}), 0
	for count := 1; ; count++ {
		token, _ := tokens.ReadToken()
		switch token.Kind {
		case lexer.EOF, lexer.Invalid:
			return nil
		case lexer.BraceL, lexer.BracketL:
			brackets++
		case lexer.BraceR, lexer.BracketR:
			brackets--
		}
		switch {
		case count > s.Tokens:
			return fault.LimitExceeded("the query is past the limit of %d tokens", s.Tokens)
		case brackets > parser.MaxNestingDepth:
			return s.tooDeep()
		case token.Kind == lexer.Name && len(token.Value) > longestName:
			return fault.LimitExceeded("a name in the query is past the limit of %d characters", longestName)
		}
	}
}

func (s Shape) tooDeep() error {
	return fault.LimitExceeded("the query is past the depth limit of %d", s.Depth)
}

// walk spreads the fragments, as validation will, and gives up at the first limit.
type walk struct {
	Shape
	fragments map[string]*ast.FragmentDefinition
	// open holds each fragment that was reached, and whether the walk is inside it.
	open          map[*ast.FragmentDefinition]bool
	slots         map[slotKey]*slot
	work, aliases int
}

// A slot is one place in the response. Validation compares every two selections that share one.
type slot struct{ selections int }

type slotKey struct {
	in   *slot
	name string
}

type place struct {
	in                     *slot
	depth, spreads, inline int
}

func (w *walk) selections(set ast.SelectionSet, at place) (err error) {
	for _, selection := range set {
		switch selection := selection.(type) {
		case *ast.Field:
			err = w.field(selection, at)
		case *ast.InlineFragment:
			inner := at
			inner.inline++
			if _, err = w.count("", directivesSize(selection.Directives), at); err == nil {
				err = w.selections(selection.SelectionSet, inner)
			}
		case *ast.FragmentSpread:
			if _, err = w.count("", directivesSize(selection.Directives), at); err == nil {
				err = w.spread(w.fragments[selection.Name], at)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) spread(fragment *ast.FragmentDefinition, at place) error {
	if fragment == nil || w.open[fragment] {
		return nil
	}
	w.open[fragment] = true
	defer func() { w.open[fragment] = false }()
	at.spreads++
	w.work += directivesSize(fragment.Directives) * at.spreads
	return w.selections(fragment.SelectionSet, at)
}

func (w *walk) field(field *ast.Field, at place) (err error) {
	if field.Alias != field.Name {
		w.aliases++
	}
	switch at.depth++; {
	case at.depth > w.Depth:
		return w.tooDeep()
	case w.aliases > w.Aliases:
		return fault.LimitExceeded("the query is past the limit of %d aliases", w.Aliases)
	case !w.Introspection && (field.Name == "__schema" || field.Name == "__type"):
		return fault.Forbidden("introspection is turned off")
	}
	if at.in, err = w.count(field.Alias, argumentsSize(field.Arguments)+directivesSize(field.Directives), at); err != nil {
		return err
	}
	return w.selections(field.SelectionSet, at)
}

// count adds the validation of one selection. It is read again for each fragment around it, and
// compared with those before it again for each inline one.
func (w *walk) count(name string, size int, at place) (*slot, error) {
	key := slotKey{at.in, name}
	own := w.slots[key]
	if own == nil {
		own = &slot{}
		w.slots[key] = own
	}
	w.work += (1 + size) * (1 + at.spreads + own.selections*(1+at.inline))
	own.selections++
	if w.work > w.Tokens*workPerToken {
		return nil, fault.LimitExceeded("the query is past the limit of %d tokens, once its fragments are spread and its repeated fields compared", w.Tokens)
	}
	return own, nil
}

func directivesSize(directives ast.DirectiveList) int {
	return lo.SumBy(directives, func(directive *ast.Directive) int { return 1 + argumentsSize(directive.Arguments) })
}

func argumentsSize(arguments ast.ArgumentList) int {
	return lo.SumBy(arguments, func(argument *ast.Argument) int { return valueSize(argument.Value, 1) })
}

// valueSize counts a value once for each list or object around it, and long text by its length.
func valueSize(value *ast.Value, level int) int {
	if value == nil {
		return 0
	}
	return level + len(value.Raw)>>8 + lo.SumBy(value.Children, func(child *ast.ChildValue) int { return valueSize(child.Value, level+1) })
}
