package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/e2e/apptest"
)

// tradeSystem is an upstream endpoint that keeps to the contract, until it is told to fail.
type tradeSystem struct {
	*httptest.Server
	mu                  sync.Mutex
	trades              []V
	pageSize, failsFrom int
}

func newTradeSystem(t *testing.T) *tradeSystem {
	s := &tradeSystem{pageSize: 1000}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *tradeSystem) option() apptest.Option {
	return apptest.Option{"TRADES_URL": s.URL, "TRADES_TOKEN": "key"}
}

func (s *tradeSystem) list(trades ...V) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trades = trades
}

// paging sets the size of a page, and the first that fails: 0 for none.
func (s *tradeSystem) paging(size, failsFrom int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize, s.failsFrom = size, failsFrom
}

func (s *tradeSystem) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from, _ := time.Parse(time.RFC3339, r.FormValue("from"))
	to, _ := time.Parse(time.RFC3339, r.FormValue("to"))
	offset, _ := strconv.Atoi(r.FormValue("cursor"))
	if r.Header.Get("Authorization") != "Bearer key" || s.failsFrom > 0 && offset/s.pageSize+1 >= s.failsFrom {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	rest := lo.Filter(s.trades, func(trade V, _ int) bool {
		at, isTime := trade["tradeTime"].(time.Time)
		if !isTime {
			at, _ = time.Parse(time.RFC3339, trade["tradeTime"].(string))
		}
		return !at.Before(from) && at.Before(to) && (r.FormValue("merchantId") == "" || r.FormValue("merchantId") == trade["merchantId"])
	})[offset:]
	page := V{"trades": append([]V{}, rest[:min(len(rest), s.pageSize)]...), "nextCursor": nil}
	if len(rest) > s.pageSize {
		page["nextCursor"] = strconv.Itoa(offset + s.pageSize)
	}
	_ = json.NewEncoder(w).Encode(page)
}
