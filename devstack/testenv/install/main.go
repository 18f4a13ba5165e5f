// Command install fetches the servers that the tests need, so that the download does not count
// against go test's time limit.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/testenv"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	_, err := devstack.Install(ctx, os.Stderr)
	if err == nil && testenv.Clustered {
		_, err = devstack.InstallApacheKafka(ctx, os.Stderr)
	}
	if err == nil && testenv.Engine == devstack.Elasticsearch {
		_, err = devstack.InstallElasticsearch(ctx, os.Stderr)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
