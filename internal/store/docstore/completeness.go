package docstore

import (
	"errors"
	"fmt"
)

var errSearchTimedOut = errors.New("the engine cut the search short")

// partial is a reply that has the status 200 even when a part of the work failed.
type partial interface{ shortfall() error }

// refreshed is the reply to a refresh. Its total counts replicas that are not assigned, so only failures matter.
type refreshed struct {
	Shards struct{ Failed int } `json:"_shards"`
}

func (r refreshed) shortfall() error {
	if r.Shards.Failed > 0 {
		return fmt.Errorf("%d shards failed to refresh", r.Shards.Failed)
	}
	return nil
}

// completeness is what a search or a scroll page reports of its shards. It must be checked,
// because allow_partial_search_results does not apply to a scroll's later pages.
type completeness struct {
	TimedOut bool                                             `json:"timed_out"`
	Shards   struct{ Total, Successful, Skipped, Failed int } `json:"_shards"`
}

func (c completeness) shortfall() error {
	// A shard that has no copy is left out without counting as failed.
	switch missing := max(c.Shards.Failed, c.Shards.Total-c.Shards.Successful-c.Shards.Skipped); {
	case c.TimedOut:
		return errSearchTimedOut
	case missing > 0:
		return fmt.Errorf("%d of %d shards did not answer", missing, c.Shards.Total)
	}
	return nil
}
