package devstack

import (
	"cmp"
	"context"
	"fmt"
	"os"
)

func (in instance) backup() string { return in.data() + ".backup" }

// BackUp takes a base backup of the main PostgreSQL server of the stack running in dir, in place of any earlier one. The server keeps serving.
func BackUp(ctx context.Context, dir string) error {
	return control(ctx, dir, func(f folder, p plan) error {
		in := instance{plan: p, folder: f, name: mainPostgres().name}
		return in.copyTo(ctx, in.backup())
	})
}

// copyTo takes a base backup of a PostgreSQL server.
func (in instance) copyTo(ctx context.Context, dir string, flags ...string) error {
	if err := cmp.Or(recreateDir(dir), handOver(dir)); err != nil {
		return err
	}
	cmd := in.program("pg_basebackup", append(flags, "--pgdata", dir, "--host=127.0.0.1", "--port", in.port(), "--username=refract",
		"--checkpoint=fast", "--no-sync", "--no-manifest")...)
	cmd.Env = append(cmd.Env, "PGPASSWORD="+in.Password)
	return in.folder.child("backup").run(ctx, cmd)
}

// Restore kills that server, and starts it on the backup, which can be used only once. Every later commit
// is lost, while the system id and the timeline stay the same.
func Restore(ctx context.Context, dir string) error {
	return control(ctx, dir, func(f folder, p plan) error {
		srv := mainPostgres()
		in := instance{plan: p, folder: f, name: srv.name}
		if !exists(in.backup()) {
			return fmt.Errorf("%s has no backup to restore", srv.name)
		}
		if err := wipe(in); err != nil {
			return err
		}
		if err := os.Rename(in.backup(), in.data()); err != nil {
			return err
		}
		return srv.start(ctx, in)
	})
}
