// Package connections gives the pager's generic types their names in the schema.
// gqlgen sees through an alias of an internal type only if the alias is internal too.
package connections

import (
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers"
	"github.com/refract/refract/readers/bills"
)

type (
	UserConnection           = page.Of[*readers.User]
	PostSearchConnection     = page.Of[*readers.Post]
	FavoriteConnection       = page.Of[*readers.Favorite]
	MerchantConnection       = page.Of[*bills.Merchant]
	MerchantMemberConnection = page.Of[*bills.MerchantMember]

	UserEdge           = page.Edge[*readers.User]
	PostSearchEdge     = page.Edge[*readers.Post]
	FavoriteEdge       = page.Edge[*readers.Favorite]
	NotificationEdge   = page.Edge[*readers.Notification]
	MerchantEdge       = page.Edge[*bills.Merchant]
	MerchantMemberEdge = page.Edge[*bills.MerchantMember]
	BillEdge           = page.Edge[*bills.Bill]
)
