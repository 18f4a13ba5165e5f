package apptest

import (
	"encoding/json"
	"fmt"
	"strings"
)

// An Excess is a query that exceeds a default limit, and the text that its error must contain.
type Excess struct {
	Name, Query, Limit string
	Variables          V
}

// Excesses are the most expensive queries that we know for each limit.
func Excesses() []Excess {
	nested := func(open, inner, end string, times int) string {
		return strings.Repeat(open, times) + inner + strings.Repeat(end, times)
	}
	page := func(field, inner string) string { return field + `(first: 100) { edges { node { ` + inner + ` } } }` }
	const tokens, spread, depth, cost = "limit of 10000 tokens", "fragments are spread", "depth limit of 20", "cost limit of 100000"
	return []Excess{
		{"body", `{ me { id } }` + strings.Repeat(" ", 4<<20), "body size limit of 4194304 bytes", nil},
		{"tokens", `{ nodes(ids: [` + strings.Repeat(`1 `, 500_000) + `]) { id } }`, tokens, nil},
		{"directives", `{ me ` + strings.Repeat(`@a `, 300_000) + `}`, tokens, nil},
		{"depth", `{ post(id: 1) ` + nested(`{ ... on Post { quoted `, `{ __typename }`, ` } }`, 19) + ` }`, depth, nil},
		{"brackets", nested(`{ a `, ``, `}`, 100_000), depth, nil},
		{"depth by fragments", `{ post(id: 1) { ...F0 } }` + numbered(30, `fragment F%d on Post { quoted { ...F%d } }`), depth, nil},
		{"aliases", `{ me { ` + numbered(101, `a%dto%d: id`) + ` } }`, "limit of 100 aliases", nil},
		{"long alias", `{ me { ` + strings.Repeat("a", 1<<20) + `: id } }`, "limit of 256 characters", nil},
		{"long name", numbered(700, `query Q%dto%d { ...F }`) + `fragment F on Query { a: ` + strings.Repeat("a", 1<<20) + ` }`, "limit of 256 characters", nil},
		{"doubling fragments", `{ me { ...F0 } }` + numbered(60, `fragment F%d on User { ...F%d ...F%[2]d }`) + ` fragment F60 on User { id }`, spread, nil},
		{"doubling, unused", `{ me { id } }` + numbered(60, `fragment F%d on User { ...F%d ...F%[2]d }`), spread, nil},
		{"doubling fields", `{ post(id: 1) { ...F0 } }` + numbered(18, `fragment F%d on Post { quoted { ...F%d } parent { ...F%[2]d } }`), spread, nil},
		{"one field repeated", `{ me { ` + strings.Repeat(`id `, 9000) + `} }`, spread, nil},
		{"conflicts", `{ ` + numbered(1000, `post(id: "%d %d")`) + ` }`, spread, nil},
		{"chained fragments", `{ me { ...F0 } }` + numbered(1000, `fragment F%d on User { ...F%d }`), spread, nil},
		{"operations", numbered(700, `query Q%dto%d { ...F }`) + `fragment F on Query { nodes(ids: [` + strings.Repeat(`1 `, 5000) + `]) { id } }`, spread, nil},
		{"nested pages", `{ me { ` + page("followers", page("followers", page("followers", "id"))) + ` } }`, cost, nil},
		{"pages in lists", `{ post(id: 1) { ancestors { ... on Post { mentions { user { ` + page("posts", "id") + ` } } } } } }`, cost, nil},
		{"pages under ids", `{ nodes(ids: [` + strings.Repeat(`1 `, 100) + `]) { ... on User { ` + page("posts", "mentions { range { start end } }") + ` } } }`, cost, nil},
		{"writes", `mutation { ` + numbered(60, `a%dto%d: clearHistory { __typename }`) + ` }`, cost, nil},
		{"values", `{ me { id } }`, "limit of 50000 JSON values", V{"unused": json.RawMessage("[" + strings.Repeat("{},", 300_000) + "{}]")}},
		{"one variable reused", `query($ids: [ID!]!) { ` + numbered(20, `a%dto%d: nodes(ids: $ids) { id }`) + ` }`, cost, V{"ids": make([]string, 20_000)}},
	}
}

// numbered repeats a pattern, which takes a number and the next.
func numbered(count int, pattern string) string {
	var all strings.Builder
	for n := range count {
		fmt.Fprintf(&all, pattern+" ", n, n+1)
	}
	return all.String()
}
