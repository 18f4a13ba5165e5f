package devstack

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// PostgreSQL and OpenSearch refuse to run as root, so root runs the servers as the user "nobody".
const nobody = 65534

// rootHome replaces root's home folder, which the user "nobody" cannot enter.
const rootHome = "/var/tmp/refract-root"

func isRoot() bool { return os.Geteuid() == 0 }

// DefaultDir returns the folder of the stack that `refract dev` runs unless told otherwise.
func DefaultDir() (string, error) {
	if isRoot() {
		return filepath.Join(rootHome, "dev"), ensureOwnDir(rootHome)
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "refract", "dev"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for the local stack: %w", err)
	}
	return filepath.Join(home, ".local", "state", "refract", "dev"), nil
}

// CacheDir creates and returns the folder that the servers are installed in, shared by all of a
// user's stacks. REFRACT_CACHE_DIR overrides it.
func CacheDir() (string, error) {
	if dir := os.Getenv("REFRACT_CACHE_DIR"); dir != "" {
		return ensureReachable(dir)
	}
	if isRoot() {
		if err := ensureOwnDir(rootHome); err != nil {
			return "", err
		}
		return ensureReachable(filepath.Join(rootHome, "cache"))
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for the local servers: %w", err)
	}
	return ensureReachable(filepath.Join(cache, "refract"))
}

// ensureReachable creates a folder that the servers can enter, and returns its real path.
func ensureReachable(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	for parent := filepath.Dir(dir); isRoot() && parent != "/"; parent = filepath.Dir(parent) {
		if info, err := os.Stat(parent); err == nil && info.Mode()&0o001 == 0 {
			return "", fmt.Errorf("under root the servers run as user %d, who cannot enter %s: choose a folder outside it", nobody, parent)
		}
	}
	return dir, ensureOwnDir(dir)
}

// ensureOwnDir creates a folder, or accepts one that no other user could have written to: its files
// decide which programs we run and which processes we signal.
func ensureOwnDir(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil && !os.IsExist(err) {
		return err
	}
	info, err := checkOwnDir(dir)
	if err != nil || !isRoot() {
		return err
	}
	return os.Chmod(dir, info.Mode()|0o011)
}

func checkOwnDir(dir string) (fs.FileInfo, error) {
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(stat.Uid) != os.Geteuid() || info.Mode()&0o002 != 0 {
		return nil, fmt.Errorf("%s must be a real folder that you own and that other users cannot write to", dir)
	}
	return info, nil
}

// handOver gives a tree that we have just made to the servers' user. The top goes last, so that
// this user cannot swap in a link while we are still at work below.
func handOver(dir string) error {
	if !isRoot() {
		return nil
	}
	var paths []string
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		return err
	}
	for _, path := range slices.Backward(paths) {
		if err := os.Lchown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}

func recreateDir(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o700)
}
