// Package upstream reads the trade system's paged HTTP endpoint. docs/trade-system.md has the contract.
package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
)

const (
	triesForPage = 4
	// patienceForPage bounds the retries of one page, including pauses that Retry-After asks for.
	patienceForPage = 2 * time.Minute
	maxPageBytes    = 16 << 20
	maxPages        = 100_000
)

var (
	// ErrDown marks a failure that any other request would meet too.
	ErrDown    = errors.New("it is down")
	errRefused = errors.New("it refuses this request")
)

// InvalidTrade is the error of one trade, after which the others still come.
type InvalidTrade struct {
	// MerchantID is 0 if that is what is wrong with it.
	MerchantID billing.MerchantID
	error
}

// Endpoint is where the trades are.
type Endpoint struct {
	URL   *url.URL
	Token string
	// Timeout is for one try at one page.
	Timeout time.Duration
}

type page struct {
	trades []json.RawMessage
	next   string
}

// Trades yields a span's trades, of one merchant or with 0 of all. It ends at the last page, or with an error.
func (e *Endpoint) Trades(ctx context.Context, merchant billing.MerchantID, span billing.Span) iter.Seq2[billing.Trade, error] {
	return func(yield func(billing.Trade, error) bool) {
		query := e.URL.Query()
		query.Set("from", span.From.UTC().Format(time.RFC3339))
		query.Set("to", span.To.UTC().Format(time.RFC3339))
		if merchant != 0 {
			query.Set("merchantId", ident.Merchant.Format(merchant))
		}
		followed, seen := map[string]bool{}, map[[sha256.Size]byte]bool{}
		for number := 1; ; number++ {
			p, err := e.page(ctx, query, followed)
			if err != nil {
				if !errors.Is(err, errRefused) {
					err = fmt.Errorf("%w: %w", ErrDown, err)
				}
				yield(billing.Trade{}, fmt.Errorf("the trade endpoint, page %d: %w", number, err))
				return
			}
			// A page that is repeated whole is a transport fault, so its trades are not duplicates.
			if digest := p.digest(); !seen[digest] {
				seen[digest] = true
				for i, message := range p.trades {
					trade, err := billing.DecodeTrade(message)
					if err != nil {
						err = &InvalidTrade{trade.MerchantID, fmt.Errorf("the trade endpoint, page %d, trade %d: %w", number, i+1, err)}
					}
					if !yield(trade, err) {
						return
					}
				}
			}
			if p.next == "" {
				return
			}
			followed[p.next] = true
			query.Set("cursor", p.next)
		}
	}
}

func (p page) digest() [sha256.Size]byte {
	encoded, _ := json.Marshal(p.trades) // they were read as JSON
	return sha256.Sum256(encoded)
}

func (e *Endpoint) page(ctx context.Context, query url.Values, followed map[string]bool) (page, error) {
	if len(followed) == maxPages {
		return page{}, fmt.Errorf("there are more than %d pages", maxPages)
	}
	address := *e.URL
	address.RawQuery = query.Encode()
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = 200*time.Millisecond, 3
	return backoff.Retry(ctx, func() (page, error) {
		p, err := e.get(ctx, address.String())
		if err == nil && followed[p.next] {
			err = errors.New("nextCursor leads back to a page that was already read")
		}
		return p, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(triesForPage), backoff.WithMaxElapsedTime(patienceForPage))
}

func (e *Endpoint) get(ctx context.Context, address string) (page, error) {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return page{}, backoff.Permanent(err)
	}
	request.Header.Set("Accept", "application/json")
	if e.Token != "" {
		request.Header.Set("Authorization", "Bearer "+e.Token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return page{}, errors.Unwrap(err) // without the address, which may hold a key
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return page{}, refusal(response)
	}
	return decodePage(response.Body)
}

func refusal(response *http.Response) error {
	err, status := fmt.Errorf("status %d", response.StatusCode), response.StatusCode
	switch {
	case status == http.StatusUnauthorized:
		return backoff.Permanent(err)
	case status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout:
		return backoff.Permanent(fmt.Errorf("%w: %w", errRefused, err))
	}
	header := response.Header.Get("Retry-After")
	if seconds, invalid := strconv.ParseUint(header, 10, 31); invalid == nil {
		return fmt.Errorf("%w, %w", err, backoff.RetryAfter(int(seconds)))
	}
	if at, invalid := http.ParseTime(header); invalid == nil {
		return fmt.Errorf("%w, %w", err, &backoff.RetryAfterError{Duration: max(0, time.Until(at))})
	}
	return err
}

// decodePage insists on both fields. Taking some other reply for an empty last page would report every bill as missing its trade.
func decodePage(body io.Reader) (p page, err error) {
	var reply struct {
		Trades     []json.RawMessage
		NextCursor json.RawMessage
	}
	limited := &io.LimitedReader{R: body, N: maxPageBytes}
	switch err := json.NewDecoder(limited).Decode(&reply); {
	case err != nil && limited.N == 0:
		return p, backoff.Permanent(fmt.Errorf("%w: the page is larger than %d bytes", errRefused, maxPageBytes))
	case err != nil:
		return p, fmt.Errorf("read it: %w", err)
	case reply.Trades == nil || json.Unmarshal(reply.NextCursor, &p.next) != nil:
		return p, errors.New("it needs a list called trades, and a string or null called nextCursor")
	}
	p.trades = reply.Trades
	return p, nil
}
