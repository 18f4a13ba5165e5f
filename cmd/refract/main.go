// Command refract is the one binary: the API, the workers, the migrations and the local stack.
// A command reads its flags, calls app or a package below it, and prints.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/refract/refract/internal/billing/statement"
)

const (
	exitFailed     = 1
	exitWrongUsage = 2
)

// errFound ends a command whose report has already said what is wrong.
var errFound = errors.New("a fault was found")

type commands struct {
	Version kong.VersionFlag `help:"Print the version and the commit."`

	Dev         devCommand         `cmd:"" help:"Run everything on this machine, or a fault drill on it."`
	Serve       serveCommand       `cmd:"" help:"Answer the API."`
	Work        workCommand        `cmd:"" help:"Relay events and keep the read models current."`
	Migrate     migrateCommand     `cmd:"" help:"Bring the PostgreSQL databases up to date."`
	Token       tokenCommand       `cmd:"" help:"Print a token signed with the shared secret."`
	Shards      shardsCommand      `cmd:"" help:"Show where the bills are, and move them."`
	Import      importCommand      `cmd:"" help:"Read statement files, or move a site in."`
	UndoImport  undoImportCommand  `cmd:"" help:"Take an import back, and restore what it replaced."`
	Reconcile   reconcileCommand   `cmd:"" help:"Compare a span's bills and trades now, and print the verdict. Exits 1 unless all agrees."`
	Status      statusCommand      `cmd:"" help:"Show the stores, outboxes, consumers and generations. Exits 1 if a store is down."`
	Explain     explainCommand     `cmd:"" help:"Find the broken link behind a feed, a search, an inbox, a favorite or a bill."`
	DeadLetters deadLettersCommand `cmd:"" name:"deadletters" help:"List, show, replay or drop the messages that consumers have parked."`
	Webhooks    webhooksCommand    `cmd:"" help:"Show the log of webhooks, or send some again."`
	Replay      replayCommand      `cmd:"" help:"Publish the outboxes' events again."`
	Rebuild     rebuildCommand     `cmd:"" help:"Build a new generation of a projection beside the one in use, and switch to it. Run it again to resume."`
	Rollback    rollbackCommand    `cmd:"" help:"Switch a projection back to its previous generation."`
	Prune       pruneCommand       `cmd:"" help:"Drop a projection's generations, except the one in use."`
	Audit       auditCommand       `cmd:"" help:"Compare every projection with PostgreSQL, and the rollups with the bills. Exits 1 if drift remains."`
	Broker      brokerCommand      `cmd:"" hidden:""`
}

var errInterrupted = errors.New("interrupted")

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if len(args) == 0 {
		args = []string{"help"}
	}
	if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	command, err := newParser(ctx).Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "refract: %v (see %s --help)\n", err, misusedCommand(err))
		return exitWrongUsage
	}
	if err := command.Run(); errors.Is(err, errFound) {
		return exitFailed
	} else if err != nil {
		if errors.Is(err, context.Canceled) {
			err = errInterrupted
		}
		fmt.Fprintf(os.Stderr, "refract: %v\n", err)
		return exitFailed
	}
	return 0
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("refract"),
		kong.Description("A GraphQL backend for a social product with merchants. Settings are REFRACT_* variables."),
		kong.Vars{"version": version(), "formats": strings.Join(statement.Formats(), ",")},
		kong.Help(printHelp),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
}

// misusedCommand is the command whose help answers a usage error.
func misusedCommand(err error) string {
	if wrong, ok := errors.AsType[*kong.ParseError](err); ok && wrong.Context != nil && wrong.Context.Selected() != nil {
		return wrong.Context.Selected().FullPath()
	}
	return "refract"
}
