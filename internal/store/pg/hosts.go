package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// headStart is how long a server is tried alone, before the next is tried as well.
const headStart = 250 * time.Millisecond

// server is one address of one of the URL's hosts.
type server struct {
	// host is its host's place in the URL.
	host    int
	address string
	config  *pgx.ConnConfig
}

// Primary returns the settings of a connection to the server that takes writes, for work that needs no pool and no time-out.
func (db *DB) Primary(ctx context.Context) (primary *pgx.ConnConfig, err error) {
	err = db.guard.Check(ctx, func(ctx context.Context) error {
		if primary, err = db.chooseServer(ctx); err == nil {
			err = db.probe(ctx, primary, nil)
		}
		return db.review(err)
	})
	return primary, err
}

// finding is the result of trying some servers.
type finding struct {
	writable, readOnly *server
	// answered says that a server proved to be read-only. unknown says that a server which did not answer may be the primary.
	answered, unknown bool
	err               error
}

// chooseServer narrows the URL's hosts down to the server that takes writes. pgx would try them in turn
// with the whole time-out for each, so that a silent one would use up every caller's time.
func (db *DB) chooseServer(ctx context.Context) (*pgx.ConnConfig, error) {
	ctx, cancel := context.WithTimeout(ctx, db.guard.Timeout)
	defer cancel()
	if db.succession != nil {
		<-db.succession.surveyed
	}
	hosts := attemptsByHost(&db.config.ConnConfig.Config)
	last := cmp.Or(db.lastServer.Load(), &server{})
	found := race(ctx, len(hosts), last.host, func(ctx context.Context, host int) finding {
		servers, err := db.resolve(ctx, host, hosts[host][0])
		switch {
		case err != nil:
			return finding{unknown: true, err: err}
		case len(hosts) == 1 && len(servers) == 1:
			return finding{writable: servers[0]} // there is nothing to choose
		}
		first := max(0, slices.IndexFunc(servers, func(s *server) bool { return s.address == last.address }))
		ofHost := race(ctx, len(servers), first, func(ctx context.Context, i int) finding { return db.try(ctx, servers[i]) })
		ofHost.unknown = ofHost.unknown || !ofHost.answered
		return ofHost
	})
	switch {
	case found.writable != nil:
		db.lastServer.Store(found.writable)
		return found.writable.config, nil
	// If another server may be the primary, this one may be a former primary that lacks the newest writes.
	case found.readOnly != nil && !found.unknown:
		return found.readOnly.config, nil
	case len(hosts) == 1 && errors.As(found.err, new(*net.DNSError)):
		return nil, found.err
	}
	return nil, fmt.Errorf("%w: %w", errNoPrimary, found.err)
}

// resolve returns a host's servers.
func (db *DB) resolve(ctx context.Context, host int, named *pgconn.FallbackConfig) (servers []*server, err error) {
	addresses := []string{named.Host}
	if network, _ := pgconn.NetworkAddress(named.Host, named.Port); network != "unix" {
		addresses, err = db.config.ConnConfig.LookupFunc(ctx, named.Host)
	}
	for _, address := range addresses {
		config := db.config.ConnConfig.Copy()
		setAttempts(&config.Config, attemptsByHost(&config.Config)[host]) // the copy's own, to which pgx ties the client certificate
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
		servers = append(servers, &server{host, address, config})
	}
	return servers, err
}

// race tries count candidates, starting at first. It returns the first finding of a server that takes writes, or else all findings as one.
func race(ctx context.Context, count, first int, try func(ctx context.Context, i int) finding) (all finding) {
	var tries sync.WaitGroup
	defer tries.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	findings, finished := make([]finding, count), make(chan int, count)
	for started, failed := 0, 0; failed < count; {
		var nextIsDue <-chan time.Time
		if i := (first + started) % count; started < count {
			tries.Go(func() {
				findings[i] = try(ctx, i)
				finished <- i
			})
			started, nextIsDue = started+1, time.After(headStart)
		}
		select {
		case <-nextIsDue:
		case i := <-finished:
			if findings[i].writable != nil {
				return findings[i]
			}
			failed++
		}
	}
	for _, one := range findings {
		all.readOnly, all.err = cmp.Or(all.readOnly, one.readOnly), errors.Join(all.err, one.err)
		all.answered, all.unknown = all.answered || one.answered, all.unknown || one.unknown
	}
	return all
}

func (db *DB) try(ctx context.Context, s *server) finding {
	switch err := db.probe(ctx, s.config, s); {
	case err == nil:
		return finding{writable: s}
	case errors.Is(err, errReadOnly):
		return finding{readOnly: s, answered: true, err: err}
	case errors.Is(err, errStandby), errors.Is(err, errSuperseded):
		return finding{answered: true, err: err}
	default:
		// A local server often listens on only one of the addresses of localhost.
		return finding{unknown: !isLoopback(s.address), err: err}
	}
}

// probe fails unless the server takes writes. A candidate is one that has not been chosen yet.
func (db *DB) probe(ctx context.Context, config *pgx.ConnConfig, candidate *server) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if err = requireWritable(ctx, conn); candidate == nil || err != nil && !errors.Is(err, errReadOnly) {
		return err
	}
	return cmp.Or(db.checkReign(ctx, conn, candidate), err)
}
