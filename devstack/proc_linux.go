package devstack

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

// startStamp tells when a live process started, in ticks since a named boot. A wall-clock time,
// which is what gopsutil gives, shifts on Linux whenever the clock is set.
func startStamp(pid int) (string, error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return "", err
	}
	stat, err := p.Stat()
	if err != nil {
		return "", err
	}
	// A zombie holds its ports and locks until its last thread has gone.
	if stat.State == "Z" && stat.NumThreads <= 1 {
		return "", syscall.ESRCH
	}
	// Some sandboxes have no boot id, and then only the ticks count.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return fmt.Sprintf("%s/%d", strings.TrimSpace(string(boot)), stat.Starttime), nil
}
