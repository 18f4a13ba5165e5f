package main

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// examples are shown by the help of the command that they begin with.
var examples = []string{
	"refract dev",
	"refract dev up --listen 127.0.0.1:9000 --no-demo",
	"refract dev stop mongo",
	"refract dev freeze search",
	"refract dev wipe redis",
	"refract dev start mongo",
	"refract serve --listen :8080",
	"refract work",
	"refract migrate",
	"refract token ana",
	"refract token trade-system --scope bills:write --ttl 24h",
	"refract shards list",
	"refract shards suggest --json",
	"refract shards promote merchant_1 --group 2",
	"refract shards move 50 bills-2",
	"refract shards cancel",
	"refract import bills april.csv may.csv --merchant merchant_1",
	"refract import trades wechat.csv --merchant merchant_1 --dry-run",
	"refract import statements bills export.xlsx --merchant merchant_1 --sheet April",
	"refract import site people.ndjson posts.ndjson.gz --dry-run",
	"refract undo-import import_7",
	"refract reconcile --from 2026-05-01 --to 2026-05-02 --merchant merchant_1",
	"refract status --json",
	"refract explain feed ana --post post_7",
	"refract explain search ana --post post_7",
	"refract explain inbox ana --post post_7 --by ben",
	"refract explain favorites ana --post post_7",
	"refract explain bill T-1001 --merchant merchant_1",
	"refract deadletters list --limit 20",
	"refract deadletters show 12",
	"refract deadletters replay 12 13",
	"refract deadletters drop --all",
	"refract webhooks log --status failed",
	"refract webhooks replay --endpoint crm --status failed --since 72h",
	"refract replay --since 2h",
	"refract rebuild post_search --rate 5000",
	"refract rebuild all",
	"refract rollback post_search",
	"refract prune all",
	"refract audit --repair",
}

// printHelp adds a command's examples to its help, and to the whole program's the one to begin with.
func printHelp(options kong.HelpOptions, asked *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, asked); err != nil {
		return err
	}
	shown := examples[:1]
	if command := asked.Selected(); command != nil {
		shown = examplesOf(command)
	}
	_, err := fmt.Fprintf(asked.Stdout, "\nExamples:\n  %s\n", strings.Join(shown, "\n  "))
	return err
}

func examplesOf(command *kong.Node) (found []string) {
	for _, example := range examples {
		if strings.HasPrefix(example+" ", command.FullPath()+" ") {
			found = append(found, example)
		}
	}
	return found
}
