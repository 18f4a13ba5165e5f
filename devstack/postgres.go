package devstack

import (
	"context"
	"os"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

func mainPostgres() server {
	return server{
		name:       "postgres",
		setting:    "REFRACT_DATABASE_URL",
		value:      postgresURL,
		prepare:    preparePostgres,
		initialize: initdb,
		command:    postgresCommand,
		ping:       pingPostgres,
		// SIGTERM would wait for every client to leave.
		quit: syscall.SIGINT,
	}
}

func billPostgres(name string) server {
	srv := mainPostgres()
	srv.name = name
	srv.setting = "REFRACT_BILL_DATABASES"
	srv.value = func(in instance) string { return name + "=" + postgresURL(in) }
	return srv
}

// postgresURL carries a password, because a superuser can run programs and loopback is open to
// every user of the machine.
func postgresURL(in instance) string { return postgresAt(in, in.hosts(in.name, in.name+Standby)) }

func postgresAt(in instance, hosts string) string {
	return "postgres://refract:" + in.Password + "@" + hosts + "/postgres?sslmode=disable"
}

func preparePostgres(in instance) error {
	// The server is known to be gone, but it would refuse to start if its old pid is in use again.
	if err := removeIfPresent(filepath.Join(in.data(), "postmaster.pid")); err != nil {
		return err
	}
	return os.WriteFile(in.scratch("password"), []byte(in.Password), 0o600)
}

func initdb(in instance, data string) command {
	cmd := in.program("initdb", "--pgdata", data, "--encoding=UTF8",
		// Text sorts by language, as on most hosted servers, so a missing COLLATE "C" shows here too.
		"--locale=C", "--locale-provider=icu", "--icu-locale=en-US",
		"--username=refract", "--auth=scram-sha-256", "--pwfile", in.scratch("password"),
		// The password is random, so more SCRAM iterations would only slow down each connection.
		"--set", "scram_iterations=1")
	if in.Disposable {
		cmd.Argv = append(cmd.Argv, "--no-sync", "--no-data-checksums")
	}
	return cmd
}

func postgresCommand(in instance) command {
	settings := []string{
		"listen_addresses=127.0.0.1", "port=" + in.port(), "unix_socket_directories=",
		"max_connections=300", "jit=off", "random_page_cost=1.1", "timezone=UTC",
		// A statement over all bill shards locks each partition and each of its indexes.
		"max_locks_per_transaction=256",
		// A container's /dev/shm is small, and a killed server would leave its segments there.
		"dynamic_shared_memory_type=mmap",
	}
	if in.Disposable {
		settings = append(settings, "fsync=off", "synchronous_commit=off", "full_page_writes=off",
			"log_checkpoints=off", "autovacuum=off", "max_connections=600")
	}
	args := []string{"-D", in.data()}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return in.program("postgres", args...)
}

func pingPostgres(ctx context.Context, in instance) error {
	conn, err := pgconn.Connect(ctx, postgresAt(in, in.addr()))
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}
