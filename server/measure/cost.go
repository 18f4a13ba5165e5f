package measure

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/refract/refract/internal/page"
)

// A field costs one point, unless it asks a store for something of its own.
const (
	readCost  = 200
	writeCost = 2000
	// ceiling keeps a product of sizes from overflowing.
	ceiling = 1 << 40
)

var costs = map[string]int{
	"Merchant.billSummary": writeCost, "BillConnection.totalCount": readCost, "FeedConnection.hasNewContent": readCost,
}

// sizes holds the most objects in each list whose length no argument sets. Any other counts as a full page.
// Introspection's lists count as their averages, since validation already limits how they nest.
var sizes = map[string]int{
	"Post.media": 9, "Post.mentions": 50, "Post.ancestors": 50, "Notification.actors": 3, "PostSearchEdge.highlights": 20,
	"ScanInfo.filteredByReason": 10, "Reconciliation.totals": 10, "BillSummary.rows": 366,
	"__Schema.types": 150, "__Schema.directives": 5, "__Type.fields": 3, "__Type.enumValues": 1, "__Type.inputFields": 1,
	"__Type.interfaces": 1, "__Type.possibleTypes": 1, "__Field.args": 1, "__Directive.args": 1,
}

// Cost is the points that a validated operation would take if every list in it were full.
func Cost(operation *ast.OperationDefinition, variables map[string]any) int {
	return selectionsCost(operation.SelectionSet, variables, 0)
}

// asked is the length that the parent field's arguments ask for, or zero.
func selectionsCost(set ast.SelectionSet, variables map[string]any, asked int) (cost int) {
	for selection := range Selections(set) {
		if field, ok := selection.(*ast.Field); ok {
			cost = min(cost+fieldCost(field, variables, asked), ceiling)
		}
	}
	return cost
}

func fieldCost(field *ast.Field, variables map[string]any, askedByParent int) int {
	name, asked := field.ObjectDefinition.Name+"."+field.Name, askedLength(field, variables)
	own := 1
	switch parent := field.ObjectDefinition.Name; {
	case field.Name == "__typename":
	case parent == "Mutation":
		own = writeCost
	case parent == "Query", parent == "Subscription", asked > 0:
		own = readCost
	}
	own = cmp.Or(costs[name], own)
	if field.Definition.Type.Elem == nil {
		return own + selectionsCost(field.SelectionSet, variables, asked)
	}
	return own + cmp.Or(sizes[name], asked, askedByParent, page.MaxSize)*selectionsCost(field.SelectionSet, variables, 0)
}

// askedLength reads `first`, or the length of the list that a field needs. A `first` out of range is the resolver's to refuse.
func askedLength(field *ast.Field, variables map[string]any) int {
	for _, argument := range field.Definition.Arguments {
		switch {
		case argument.Name == "first":
			return min(max(first(field.ArgumentMap(variables)["first"]), 1), page.MaxSize)
		case argument.Type.Elem != nil && argument.Type.NonNull:
			if list := reflect.ValueOf(field.ArgumentMap(variables)[argument.Name]); list.Kind() == reflect.Slice {
				return min(max(list.Len(), 1), 1000)
			}
			return 1
		}
	}
	return 0
}

func first(value any) int {
	switch value := value.(type) {
	case nil:
		return page.DefaultSize
	case int64:
		return int(value)
	case json.Number:
		if number, err := value.Int64(); err == nil {
			return int(number)
		}
	}
	return page.MaxSize
}
