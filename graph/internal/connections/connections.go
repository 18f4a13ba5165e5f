// Package connections gives the pager's generic types their names in the schema.
// gqlgen sees through an alias of an internal type only if the alias is internal too.
package connections

import (
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/bills"
	"github.com/refract/refract/readers/favorites"
	"github.com/refract/refract/readers/gate"
	"github.com/refract/refract/readers/inbox"
	"github.com/refract/refract/readers/lists"
	"github.com/refract/refract/readers/moderation"
	"github.com/refract/refract/readers/search"
)

type (
	UserConnection             = page.Of[*gate.User]
	CommunityConnection        = page.Of[*lists.Community]
	CommunityMemberConnection  = page.Page[*lists.CommunityMemberEdge]
	PostConnection             = page.Of[*gate.Post]
	ReplyConnection            = page.Of[gate.PostResult]
	PostSearchConnection       = page.Page[*search.PostSearchEdge]
	FavoriteConnection         = page.Of[*favorites.Favorite]
	HistoryConnection          = page.Of[*lists.HistoryEntry]
	PostVersionConnection      = page.Of[*lists.PostVersion]
	MutedThreadConnection      = page.Of[*lists.MutedThread]
	ReportConnection           = page.Of[*moderation.Report]
	ModerationActionConnection = page.Of[*moderation.ModerationAction]
	MerchantConnection         = page.Of[*bills.Merchant]
	MerchantMemberConnection   = page.Of[*bills.MerchantMember]
	ReconciliationConnection   = page.Of[*bills.Reconciliation]
	PayoutConnection           = page.Of[*bills.Payout]
	PeriodConnection           = page.Of[*bills.Period]
	StatementImportConnection  = page.Of[*bills.StatementImport]

	UserEdge             = page.Edge[*gate.User]
	CommunityEdge        = page.Edge[*lists.Community]
	PostEdge             = page.Edge[*gate.Post]
	ReplyEdge            = page.Edge[gate.PostResult]
	FavoriteEdge         = page.Edge[*favorites.Favorite]
	HistoryEdge          = page.Edge[*lists.HistoryEntry]
	NotificationEdge     = page.Edge[*inbox.Notification]
	PostVersionEdge      = page.Edge[*lists.PostVersion]
	MutedThreadEdge      = page.Edge[*lists.MutedThread]
	ReportEdge           = page.Edge[*moderation.Report]
	ModerationActionEdge = page.Edge[*moderation.ModerationAction]
	MerchantEdge         = page.Edge[*bills.Merchant]
	MerchantMemberEdge   = page.Edge[*bills.MerchantMember]
	BillEdge             = page.Edge[*bills.Bill]
	ReconciliationEdge   = page.Edge[*bills.Reconciliation]
	DiscrepancyEdge      = page.Edge[*bills.Discrepancy]
	PayoutEdge           = page.Edge[*bills.Payout]
	PeriodEdge           = page.Edge[*bills.Period]
	StatementImportEdge  = page.Edge[*bills.StatementImport]
)
