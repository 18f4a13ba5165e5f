package page

import "github.com/refract/refract/internal/telemetry"

var (
	scanned  = telemetry.Counter("candidates_scanned_total", "Candidates that the pager checked.")
	filtered = telemetry.Zeroed(telemetry.Counter("candidates_filtered_total", "Candidates left out of a page, by the reason.", "reason"),
		telemetry.Values(Deleted, AuthorUnavailable, Blocked, Muted, Audience, Community, AlreadyShown, Stale))
	refills = telemetry.Counter("page_refills_total", "Rounds after a page's first.")
	pages   = telemetry.Zeroed(telemetry.Counter("pages_total", "Pages: complete, or short because the scan budget ran out.", "outcome"),
		telemetry.Values("complete", "short"))
)

func (s Scan) count(rounds int) {
	scanned.WithLabelValues().Add(float64(s.Scanned))
	for reason, candidates := range s.Filtered {
		filtered.WithLabelValues(string(reason)).Add(float64(candidates))
	}
	refills.WithLabelValues().Add(float64(max(0, rounds-1)))
	outcome := "complete"
	if s.ScanBudgetExhausted {
		outcome = "short"
	}
	pages.WithLabelValues(outcome).Inc()
}
