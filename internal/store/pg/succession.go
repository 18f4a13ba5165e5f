package pg

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"
)

// A primary that was frozen or cut off while a standby was promoted still takes itself for the primary, and would
// answer reads without the blocks and deletions since. Each promotion raises the timeline, which tells the two apart.

// A process that starts waits up to firstSurveyFor for a silent host, which may be the newer primary.
const surveyEvery, firstSurveyFor = 2 * time.Second, time.Second

var errSuperseded = errors.New("another host has been promoted in this server's place: if this one is meant to be the primary again, restart Refract")

// succession is used only with several hosts.
type succession struct {
	sync.Mutex
	// latest has each cluster's newest primary, by its system id.
	latest map[int64]reign
	// term ends with each promotion, and the connections that were made in it with it.
	term    context.Context
	endTerm context.CancelFunc

	surveying sync.WaitGroup
	stop      context.CancelFunc
	// surveyed is closed once the hosts have had a moment to answer.
	surveyed chan struct{}
}

type reign struct {
	timeline int64
	server   *server
}

func newSuccession() *succession {
	s := &succession{latest: map[int64]reign{}, surveyed: make(chan struct{})}
	s.term, s.endTerm = context.WithCancel(context.Background())
	return s
}

// watchHosts asks every host for its timeline, since a process whose own primary answers would never ask the others.
func (db *DB) watchHosts() {
	ctx, stop := context.WithCancel(context.Background())
	s := db.succession
	s.stop = stop
	surveyed := sync.OnceFunc(func() { close(s.surveyed) })
	time.AfterFunc(firstSurveyFor, surveyed)
	s.surveying.Go(func() {
		for ctx.Err() == nil {
			round, done := context.WithTimeout(ctx, surveyEvery)
			db.survey(round)
			surveyed()
			<-round.Done()
			done()
		}
	})
}

func (db *DB) survey(ctx context.Context) {
	var tries sync.WaitGroup
	defer tries.Wait()
	for host, attempts := range attemptsByHost(&db.config.ConnConfig.Config) {
		tries.Go(func() {
			servers, _ := db.resolve(ctx, host, attempts[0]) // a host that is unknown is no primary
			for _, s := range servers {
				tries.Go(func() { db.try(ctx, s) })
			}
		})
	}
}

// checkReign takes a connection to a server that is no standby. One that does not tell its timeline, as some hosted ones do not, is believed.
func (db *DB) checkReign(ctx context.Context, conn *pgx.Conn, candidate *server) error {
	s := db.succession
	if s == nil {
		return nil
	}
	var system, timeline int64
	if err := conn.QueryRow(ctx, `SELECT system_identifier, ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint FROM pg_control_system()`,
		pgx.QueryExecModeSimpleProtocol).Scan(&system, &timeline); err != nil {
		return lo.Ternary(isOutage(err) || ctx.Err() != nil, err, nil)
	}
	s.Lock()
	defer s.Unlock()
	known := s.latest[system]
	if timeline < known.timeline && (candidate.host != known.server.host || candidate.address != known.server.address) {
		return errSuperseded
	}
	if s.latest[system] = (reign{timeline, candidate}); known.server != nil && timeline != known.timeline {
		db.lastServer.Store(candidate)
		s.endTerm()
		s.term, s.endTerm = context.WithCancel(context.Background())
		db.pool.Reset()
	}
	return nil
}

// chooseForTerm is chooseServer, but a promotion restarts the choice and cuts the connection. That frees whoever waits for a frozen server.
func (db *DB) chooseForTerm(ctx context.Context) (*pgx.ConnConfig, error) {
	s := db.succession
	if s == nil {
		return db.chooseServer(ctx)
	}
	s.Lock()
	term := s.term
	s.Unlock()
	choosing, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(term, cancel)()
	chosen, err := db.chooseServer(choosing)
	if term.Err() != nil {
		return db.chooseForTerm(ctx)
	}
	if err != nil {
		return nil, err
	}
	dial, bound := chosen.DialFunc, *chosen
	bound.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return termConn{conn, context.AfterFunc(term, func() { _ = conn.Close() })}, nil
	}
	return &bound, nil
}

type termConn struct {
	net.Conn
	release func() bool
}

func (c termConn) Close() error {
	c.release()
	return c.Conn.Close()
}
