package pg

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	writableAddress = "192.0.2.1"
	readOnlyAddress = "192.0.2.2"
	downAddress     = "192.0.2.3"
)

// role is what a played server says of itself, as PostgreSQL writes it.
type role struct{ isStandby, isReadOnly, timeline string }

func answerProbes(conn net.Conn, as role) {
	defer conn.Close()
	backend := pgproto3.NewBackend(conn, conn)
	_, err := backend.ReceiveStartupMessage()
	backend.Send(&pgproto3.AuthenticationOk{})
	backend.Send(&pgproto3.ParameterStatus{Name: "standard_conforming_strings", Value: "on"})
	backend.Send(&pgproto3.ParameterStatus{Name: "client_encoding", Value: "UTF8"})
	for err == nil {
		backend.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		_ = backend.Flush()
		var asked pgproto3.FrontendMessage
		asked, err = backend.Receive()
		column, row := pgproto3.FieldDescription{DataTypeOID: pgtype.BoolOID}, [][]byte{[]byte(as.isStandby), []byte(as.isReadOnly)}
		if query, ok := asked.(*pgproto3.Query); ok && strings.Contains(query.String, "pg_control_system") {
			column.DataTypeOID, row = pgtype.Int8OID, [][]byte{[]byte("7"), []byte(as.timeline)}
		}
		backend.Send(&pgproto3.RowDescription{Fields: []pgproto3.FieldDescription{column, column}})
		backend.Send(&pgproto3.DataRow{Values: row})
		backend.Send(&pgproto3.CommandComplete{})
	}
}

// chosenAmong returns the address that is chosen, if any. Nothing leaves the process, and the look-up of a name without addresses hangs.
func chosenAmong(t *testing.T, hosts string, addresses map[string][]string) string {
	config, err := parseConfig("postgres://" + hosts + "/refract?sslmode=disable")
	require.NoError(t, err)
	config.ConnConfig.LookupFunc = func(ctx context.Context, name string) ([]string, error) {
		if addresses[name] == nil {
			<-ctx.Done()
		}
		return addresses[name], ctx.Err()
	}
	config.ConnConfig.DialFunc = func(_ context.Context, _, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		if host != writableAddress && host != readOnlyAddress {
			return nil, errors.New("connection refused")
		}
		client, server := net.Pipe()
		go answerProbes(server, role{"f", map[string]string{writableAddress: "f", readOnlyAddress: "t"}[host], "1"})
		return client, nil
	}
	db, err := open("postgres", config, 30*time.Second)
	require.NoError(t, err)
	defer db.Close()
	chosen, err := db.chooseServer(t.Context())
	if err != nil {
		return ""
	}
	address, err := chosen.LookupFunc(t.Context(), chosen.Host)
	require.NoError(t, err)
	return address[0]
}

func TestEveryAddressMustAnswerBeforeAReadOnlyOneIsRead(t *testing.T) {
	for other, want := range map[string]string{writableAddress: writableAddress, downAddress: "", "::1": readOnlyAddress} {
		assert.Equal(t, want, chosenAmong(t, "one", map[string][]string{"one": {readOnlyAddress, other}}), other)
	}
	assert.Empty(t, chosenAmong(t, "one,two", map[string][]string{"one": {readOnlyAddress}, "two": {"::1"}}))
}

func TestALookUpThatHangsIsPassedOver(t *testing.T) {
	assert.Equal(t, writableAddress, chosenAmong(t, "one,two", map[string][]string{"two": {writableAddress}}))
}

func TestAPromotionEndsTheWaitForAFrozenPrimary(t *testing.T) {
	type isOurs struct{}
	var frozen, promoted atomic.Bool
	config, err := parseConfig("postgres://old,next/refract?sslmode=disable")
	require.NoError(t, err)
	config.ConnConfig.LookupFunc = func(_ context.Context, name string) ([]string, error) { return []string{name}, nil }
	config.ConnConfig.DialFunc = func(ctx context.Context, _, address string) (net.Conn, error) {
		client, server := net.Pipe()
		switch isOld := strings.HasPrefix(address, "old"); {
		case isOld && frozen.Load():
		case isOld:
			go answerProbes(server, role{"f", "f", "1"})
		case promoted.Load():
			go answerProbes(server, role{"f", "f", "2"})
		default: // The promotion comes just after our own search has found a standby.
			promoted.CompareAndSwap(false, ctx.Value(isOurs{}) != nil)
			go answerProbes(server, role{"t", "t", "1"})
		}
		return client, nil
	}
	db, err := open("postgres", config, 30*time.Second)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.pingOutsidePool(t.Context()))

	frozen.Store(true)
	chosen, err := db.chooseForTerm(context.WithValue(t.Context(), isOurs{}, true))
	require.NoError(t, err)
	assert.Equal(t, "next", chosen.Host)
}
