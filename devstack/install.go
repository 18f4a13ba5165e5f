package devstack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// An installation is a conda prefix in the shared cache. Changing a pinned version creates a new one.
type installation struct {
	name string
	// packages come from conda-forge, and artifacts from Maven.
	packages, artifacts []string
	// programs are checked each time, since a clean-up of old files may have deleted some.
	programs []string
}

const openJDK = "openjdk=25.0.2"

var stores = installation{
	name:     "servers",
	packages: []string{"postgresql=18.6", "mongodb=8.3.7", "redis-server=8.8.0", "opensearch=3.5.0", openJDK},
	programs: []string{"bin/postgres", "bin/mongod", "bin/redis-server", "bin/opensearch", "bin/java"},
}

// installedMarker is written last: an installation without it was interrupted.
const installedMarker = ".installed"

// Install puts the servers into the shared cache unless they are there, and returns their prefix.
// Any number of processes may call it at once. Progress may be nil.
func Install(ctx context.Context, progress io.Writer) (string, error) {
	return stores.ensure(ctx, progress)
}

func (i installation) ensure(ctx context.Context, progress io.Writer) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	pins := strings.Join(slices.Concat(i.packages, i.artifacts), " ")
	digest := sha256.Sum256([]byte(pins))
	prefix := filepath.Join(cache, fmt.Sprintf("%s-%x", i.name, digest[:4]))
	if i.installed(prefix) {
		return prefix, nil
	}
	tool, err := findCondaTool()
	if err != nil {
		return "", err
	}

	newProgress(progress)("Installing %s into %s (only once; it can take a few minutes)…", pins, prefix)
	unlock, err := lockFile(ctx, prefix+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if i.installed(prefix) {
		return prefix, nil
	}
	return prefix, i.install(ctx, tool, prefix)
}

func (i installation) install(ctx context.Context, tool, prefix string) error {
	installer := child{name: filepath.Base(tool), record: prefix + ".json", log: prefix + ".log"}
	// The installer of a process that was killed may still be writing.
	if err := installer.stop(syscall.SIGKILL); err != nil {
		return err
	}
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	installer.rotateLog()
	argv := []string{tool, "create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	err := installer.run(ctx, command{Argv: append(argv, i.packages...)})
	if err == nil && len(i.artifacts) > 0 {
		err = fetchArtifacts(ctx, installer, prefix, i.artifacts)
	}
	if err != nil {
		return fmt.Errorf("install the %s: %w", i.name, err)
	}
	return writePrivate(filepath.Join(prefix, installedMarker), nil)
}

func (i installation) installed(prefix string) bool {
	missing := func(file string) bool { return !exists(filepath.Join(prefix, file)) }
	return !missing(installedMarker) && !slices.ContainsFunc(i.programs, missing)
}

func findCondaTool() (string, error) {
	// Their shell set-up often leaves only a function on the path, and names the program in a variable.
	for _, name := range []string{"micromamba", "mamba", os.Getenv("MAMBA_EXE"), "conda", os.Getenv("CONDA_EXE")} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("the local servers come from conda-forge: install micromamba, mamba or conda, and put it on your PATH")
}
