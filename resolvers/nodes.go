package resolvers

import (
	"context"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
)

func (r query) Node(ctx context.Context, id string) (ident.Node, error) {
	kind, _ := ident.Split(id)
	switch row := kind.Parse(id); kind {
	case ident.User:
		return asNode(r.read.Gate.OpenUser(ctx, row))
	case ident.Post:
		return asNode(r.read.Gate.OpenPost(ctx, row))
	case ident.Placeholder:
		return asNode(r.read.Threads.Placeholder.Load(ctx, row))
	case ident.Community:
		return asNode(r.read.Communities.ByID.Load(ctx, row))
	case ident.Folder:
		return asNode(r.read.Favorites.Folder(ctx, row))
	case ident.Notification:
		return asNode(r.read.Inbox.ByID.Load(ctx, row))
	case ident.Favorite:
		return asNode(r.read.Favorites.ByID.Load(ctx, row))
	case ident.Report:
		return asNode(r.read.Desk.Report.Load(ctx, row))
	case ident.Action:
		return asNode(r.read.Desk.Action.Load(ctx, row))
	case ident.Export:
		return asNode(r.read.Archives.ByID(ctx, row))
	case ident.Merchant:
		return asNode(r.read.Merchants.ByID.Load(ctx, row))
	case ident.Import:
		return asNode(r.read.Imports.ByID.Load(ctx, row))
	case ident.Bill:
		return asNode(r.read.Bills.ByKey.Load(ctx, billing.ParseKey(id)))
	case ident.Reconciliation:
		return asNode(r.read.Windows.ByID.Load(ctx, billing.ParseWindow(id)))
	case ident.Discrepancy:
		return asNode(r.read.Discrepancies.ByID.Load(ctx, billing.ParseDiscrepancyKey(id)))
	default:
		return nil, nil
	}
}

// Nodes looks its ids up concurrently, so that they share batches. An id whose store is down fails
// alone: the list is non-null, so failing it would null the whole response.
func (r query) Nodes(ctx context.Context, ids []string) ([]ident.Node, error) {
	if len(ids) > page.MaxSize {
		return nil, fault.BadInput("ids", "nodes takes at most %d ids", page.MaxSize)
	}
	nodes := make([]ident.Node, len(ids))
	var lookups sync.WaitGroup
	for i, id := range ids {
		lookups.Go(func() {
			err := fault.Catch(func() (err error) {
				nodes[i], err = r.Node(ctx, id)
				return err
			})
			if err != nil {
				graphql.AddError(graphql.WithFieldContext(ctx, &graphql.FieldContext{Index: &i}), err)
			}
		})
	}
	lookups.Wait()
	return nodes, nil
}

// asNode keeps a nil pointer from turning into a Node that is not nil.
func asNode(node ident.Node, err error) (ident.Node, error) {
	if err != nil || lo.IsNil(node) {
		return nil, err
	}
	return node, nil
}
