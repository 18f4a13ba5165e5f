package resolvers

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
)

func (r query) Node(ctx context.Context, id string) (ident.Node, error) {
	kind, _ := ident.Split(id)
	switch row := kind.Parse(id); kind {
	case ident.User:
		return asNode(r.read.Gate.User(ctx, row))
	case ident.Post:
		return asNode(r.read.Gate.Post(ctx, row))
	case ident.Notification:
		return asNode(r.read.Inbox.ByID.Load(ctx, row))
	case ident.Favorite:
		return asNode(r.read.Favorites.ByID.Load(ctx, row))
	case ident.Merchant:
		return asNode(r.read.Merchants.ByID.Load(ctx, row))
	case ident.Bill:
		return asNode(r.read.Bills.ByKey.Load(ctx, billing.ParseKey(id)))
	default:
		return nil, nil
	}
}

// Nodes looks its ids up side by side, so that they share batches.
func (r query) Nodes(ctx context.Context, ids []string) ([]ident.Node, error) {
	if len(ids) > page.MaxSize {
		return nil, fault.BadInput("ids", "nodes takes at most %d ids", page.MaxSize)
	}
	nodes := make([]ident.Node, len(ids))
	var lookups errgroup.Group
	for i, id := range ids {
		lookups.Go(func() (err error) {
			nodes[i], err = r.Node(ctx, id)
			return err
		})
	}
	return nodes, lookups.Wait()
}

// asNode keeps a nil pointer from turning into a Node that is not nil.
func asNode[N interface {
	comparable
	ident.Node
}](node N, err error) (ident.Node, error) {
	var none N
	if err != nil || node == none {
		return nil, err
	}
	return node, nil
}
