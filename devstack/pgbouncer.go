package devstack

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// PoolerSetting is not read by the product: it is REFRACT_DATABASE_URL through PgBouncer.
const PoolerSetting = "POOLED_DATABASE_URL"

// pgbouncer pools every database of the main server, in transaction mode. conda-forge does not have it.
var pgbouncer = server{
	name:    "pgbouncer",
	setting: PoolerSetting,
	value:   func(in instance) string { return postgresURL(in) + "&default_query_exec_mode=cache_describe" },
	prepare: preparePgbouncer,
	command: func(in instance) command {
		// It may lie in a folder that only root can enter, so it changes its user itself.
		cmd := command{Argv: []string{"pgbouncer", in.scratch("pgbouncer.ini")}}
		if isRoot() {
			cmd.Argv = append(cmd.Argv, "--user", "nobody")
		}
		return cmd
	},
	ping: pingPostgres,
	quit: syscall.SIGQUIT,
}

const pgbouncerConfig = `[databases]
* = host=127.0.0.1 port=%s

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = md5
auth_file = %s
pool_mode = transaction
default_pool_size = 20
max_client_conn = 900
; Each transaction gets another connection, and a clean one, so whatever relies on a session fails at once.
server_round_robin = 1
server_reset_query_always = 1
max_prepared_statements = 0
server_login_retry = 1
log_connections = 0
log_disconnections = 0
`

func preparePgbouncer(in instance) error {
	if _, err := exec.LookPath("pgbouncer"); err != nil {
		return errors.New("pgbouncer is not on the PATH: `make cluster` puts it there")
	}
	return errors.Join(
		os.WriteFile(in.scratch("users"), fmt.Appendf(nil, "%q %q\n", "refract", in.Password), 0o600),
		os.WriteFile(in.scratch("pgbouncer.ini"), fmt.Appendf(nil, pgbouncerConfig, in.other("postgres").port(), in.port(), in.scratch("users")), 0o600))
}
