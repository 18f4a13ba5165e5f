package measure

import (
	"cmp"
	"encoding/json"
	"reflect"

	"github.com/samber/lo"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
)

// A field costs one point, unless it asks a store for something of its own.
const (
	pageCost  = 100
	rootCost  = 200
	writeCost = 2000
	// ceiling keeps a product of sizes from overflowing.
	ceiling = 1 << 40
	// An argument is converted again each time that its field runs.
	valuesPerPoint, bytesPerValue = 4, 64
)

var costs = map[string]int{
	"Merchant.billSummary": writeCost, "Merchant.balances": writeCost, "Merchant.period": writeCost, "Merchant.exportProgress": pageCost,
	"Period.current": writeCost, "Period.adjustments": writeCost, "Period.adjustedBills": writeCost,
	"BillConnection.totalCount": pageCost, "DiscrepancyConnection.totalCount": pageCost, "FeedConnection.hasNewContent": pageCost,
	"Query.trendingHashtags": writeCost, "Query.searchCommunities": writeCost, "Subscription.feedChanged": writeCost, "User.postCount": pageCost, "Post.links": 10,
}

// sizes holds the length of each list that no argument sets. Any other counts as a full page.
// Introspection's lists count as their averages, since validation already limits how they nest.
var sizes = map[string]int{
	"Post.media": social.MaxMedia, "Post.mentions": social.MaxMentions, "Post.ancestors": social.MaxAncestors,
	"Report.filings": 20, "Report.evidenceMedia": social.MaxMedia, "Query.mutedWords": 200, "MutedWordsPayload.mutedWords": 200, "Query.screenedTerms": 1000, "ScreenedTermsPayload.screenedTerms": 1000,
	"Notification.actors": 3, "PostSearchEdge.highlights": 20,
	"ScanInfo.filteredByReason": 10, "Reconciliation.totals": 10, "BillSummary.rows": billing.MaxSummaryDays,
	"Merchant.balances": 10, "Period.totals": 30, "Period.adjustments": 30, "Period.missingStatements": 10, "StatementImport.totals": 10, "Bill.earlierRevisions": 10,
	"__Schema.types": 150, "__Schema.directives": 5, "__Type.fields": 3, "__Type.enumValues": 1, "__Type.inputFields": 1,
	"__Type.interfaces": 1, "__Type.possibleTypes": 1, "__Field.args": 1, "__Directive.args": 1,
}

// usualSizes replace sizes for a list of cheap items, or an ordinary post would be charged five times
// too much. A cheap item cannot contain a page, so no nested post is undercharged.
var usualSizes = map[string]int{"Post.media": 4, "Post.mentions": 5, "Post.links": 2, "Post.hashtagRanges": 5}

const cheap = 25

// Cost is the points that a validated operation would take if its lists were full.
func Cost(operation *ast.OperationDefinition, variables map[string]any) int {
	variableSizes := lo.MapValues(variables, func(value any, _ string) int { return variableSize(reflect.ValueOf(value)) })
	return pricing{variables, variableSizes}.selections(operation.SelectionSet, 0)
}

type pricing struct {
	variables     map[string]any
	variableSizes map[string]int
}

// selections takes the costliest of the types that an object may have. asked is the length that the parent's arguments ask for, or zero.
func (p pricing) selections(set ast.SelectionSet, asked int) int {
	byType, common, costliest := map[*ast.Definition]int{}, 0, 0
	for selection := range Selections(set) {
		switch field, ok := selection.(*ast.Field); {
		case !ok || field.Name == "__typename" && field.Alias == field.Name:
		case field.ObjectDefinition.IsAbstractType():
			common += p.field(field, asked)
		default:
			byType[field.ObjectDefinition] += p.field(field, asked)
			costliest = max(costliest, byType[field.ObjectDefinition])
		}
	}
	return min(max(common+costliest, min(len(set), 1)), ceiling)
}

func (p pricing) field(field *ast.Field, askedByParent int) int {
	name, asked := field.ObjectDefinition.Name+"."+field.Name, askedLength(field, p.variables)
	own := 1
	switch parent := field.ObjectDefinition.Name; {
	case parent == "Mutation":
		own = writeCost
	case parent == "Query", parent == "Subscription":
		own = rootCost
	case asked > 0:
		own = pageCost
	}
	own = cmp.Or(costs[name], own)
	for _, argument := range field.Arguments {
		own += p.valueSize(argument.Value) / valuesPerPoint
	}
	if field.Definition.Type.Elem == nil {
		return own + p.selections(field.SelectionSet, asked)
	}
	length, item := cmp.Or(sizes[name], asked, askedByParent, page.MaxSize), p.selections(field.SelectionSet, 0)
	if item <= cheap {
		length = cmp.Or(usualSizes[name], length)
	}
	return min(own+length*item, ceiling)
}

func (p pricing) valueSize(value *ast.Value) int {
	if value.Kind == ast.Variable {
		return p.variableSizes[value.Raw]
	}
	return 1 + len(value.Raw)/bytesPerValue + lo.SumBy(value.Children, func(child *ast.ChildValue) int { return p.valueSize(child.Value) })
}

func variableSize(value reflect.Value) int {
	size := 1
	switch value.Kind() {
	case reflect.Interface:
		return variableSize(value.Elem())
	case reflect.String:
		size += value.Len() / bytesPerValue
	case reflect.Slice, reflect.Map:
		for _, element := range value.Seq2() {
			size += variableSize(element)
		}
	}
	return size
}

// askedLength reads `first`, or the length of the list that a field needs. The resolver refuses a `first` out of range.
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
