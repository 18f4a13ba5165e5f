package resolvers

import (
	"context"
	"maps"
	"slices"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/page"
)

// scanInfo shows the counts that reveal hidden posts only to the diagnostics scope.
type scanInfo struct{}

func (*Schema) ScanInfo() graph.ScanInfoResolver { return scanInfo{} }

func (scanInfo) PhysicalScanned(ctx context.Context, scan *page.Scan) (*int, error) {
	if !auth.From(ctx).Has(auth.Diagnostics) {
		return nil, nil
	}
	return &scan.Scanned, nil
}

func (scanInfo) FilteredByReason(ctx context.Context, scan *page.Scan) ([]graph.FilteredCount, error) {
	if !auth.From(ctx).Has(auth.Diagnostics) {
		return nil, nil
	}
	return xslices.Map(slices.Sorted(maps.Keys(scan.Filtered)), func(reason page.Reason) graph.FilteredCount {
		return graph.FilteredCount{Reason: reason, Count: scan.Filtered[reason]}
	}), nil
}
