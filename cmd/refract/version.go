package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version returns what the Go toolchain embedded, which is nothing for a build outside a git checkout.
func version() string {
	release, commit := "(devel)", "unknown"
	if build, ok := debug.ReadBuildInfo(); ok {
		release = build.Main.Version // which ends in +dirty if there were uncommitted changes
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				commit = setting.Value
			}
		}
	}
	return fmt.Sprintf("refract %s, commit %s, %s %s/%s", release, commit, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
