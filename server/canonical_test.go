package server

import (
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

func TestOnlySpellingsOfOneDocumentAreAlike(t *testing.T) {
	documents := [][]string{
		{`{ a { b c } }`, `query { __typename a { c, __typename b } }`},
		{`{ a { b } c }`}, {`{ a { b x: c } }`}, {`{ a { b c x: __typename } }`}, {`{ a { b __typename: c } }`}, {`{ a { b c __typename @skip(if: true) } }`},
		{`query Q { a { b c } }`}, {`subscription { a { b c } }`}, {`query @d { a { b c } }`}, {`{ a { b c } } { d }`},
		{`mutation { a { b c } d }`, `mutation { a { c b } d __typename }`}, {`mutation { d a { b c } }`},
		{`mutation { ... { a b } }`}, {`mutation { ... { b a } }`},
		{`{ ...F } fragment F on Mutation { a b }`}, {`{ ...F } fragment F on Mutation { b a }`},
		{`{ ...F } fragment F on T { a b }`, `fragment F on T { b a } { ...F }`}, {`{ ...F } fragment F on T @d { a b }`}, {`{ F } fragment F on T { a b }`},
		{`{ ... on T { a } ... on T { b } }`, `{ ... on T { b } ... on T { a } }`}, {`{ ... on U { a } ... on T { b } }`},
		{`{ ...F @d(x: 1, y: 2) @e }`, `{ ...F @e @d(y: 2, x: 1) }`}, {`{ ...F @d(x: 2, y: 1) @e }`}, {`{ ...F }`},
		{`{ a(x: "1", y: 2) }`, `{ a(y: 2, x: """1""") }`}, {`{ a(x: 1, y: 2) }`}, {`{ a(x: "1\") (y 2") }`},
		{`query($x: Int, $y: ID) { a }`, `query($y: ID, $x: Int) { a }`}, {`query($x: Int = 1, $y: ID) { a }`}, {`query($x: Int!, $y: ID) { a }`},
	}
	first := map[string]string{}
	for _, spellings := range documents {
		for _, spelling := range spellings {
			form := canonical(lo.Must(parser.ParseQuery(&ast.Source{Input: spelling})))
			first[form] = lo.ValueOr(first, form, spelling)
			assert.Equal(t, spellings[0], first[form], spelling)
		}
	}
}
