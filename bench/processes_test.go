package bench

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/deploy"
)

// child is a server or a worker.
type child struct {
	b          *testing.B
	pid        int
	url, admin string
	stop       func()
}

func launch(b *testing.B, environment []string, program string, args ...string) *child {
	p, err := deploy.Launch(append(environment, "REFRACT_LOG_LEVEL=warn"), os.Stderr, program, args...)
	require.NoError(b, err)
	b.Cleanup(p.Close)
	return &child{b, p.PID(), "http://" + p.Listen.Addr(), "http://" + p.Admin.Addr(), p.Close}
}

// await returns when a path is answered.
func (c *child) await(path string) *child {
	require.Eventually(c.b, func() bool { _, err := fetch(c.url + path); return err == nil }, time.Minute, 50*time.Millisecond, "%s is not answered", path)
	return c
}

// gauge reads a metric that has no labels.
func (c *child) gauge(name string) (value float64) {
	metrics, err := fetch(c.admin + "/metrics")
	require.NoError(c.b, err)
	_, line, _ := strings.Cut(string(metrics), "\n"+name+" ")
	_, err = fmt.Sscan(line, &value)
	require.NoError(c.b, err)
	return value
}

func fetch(url string) ([]byte, error) {
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return io.ReadAll(response.Body)
}

// watchMemory samples a process's resident memory, until it is asked for the peak in MB.
func watchMemory(pid int) (peak func() float64) {
	done, result := make(chan struct{}), make(chan uint64)
	go func() {
		var most uint64
		for {
			if memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfo(); err == nil {
				most = max(most, memory.RSS)
			}
			select {
			case <-done:
				result <- most
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() float64 {
		close(done)
		return float64(<-result) / 1e6
	}
}

// cpuTime is what one process has used so far. Its part is "postgres", another store's name, or what a caller has named it.
type cpuTime struct {
	part    string
	seconds float64
}

// cpuTimes reads every process that descends from this one, which is itself only the load.
func cpuTimes(b *testing.B, named map[int]string) map[int32]cpuTime {
	all, err := process.Processes()
	require.NoError(b, err)
	children := map[int32][]*process.Process{}
	for _, p := range all {
		if parent, err := p.Ppid(); err == nil {
			children[parent] = append(children[parent], p)
		}
	}
	times := map[int32]cpuTime{}
	for queue := children[int32(os.Getpid())]; len(queue) > 0; queue = append(queue[1:], children[queue[0].Pid]...) {
		p := queue[0]
		used, err := p.Times()
		if err != nil {
			continue // it has just ended
		}
		part, isNamed := named[int(p.Pid)]
		if !isNamed {
			part, _ = p.Name()
		}
		times[p.Pid] = cpuTime{part, used.User + used.System}
	}
	return times
}

// cpuDuring returns the seconds that each part used during some work.
func cpuDuring(b *testing.B, named map[int]string, work func()) map[string]float64 {
	before, used := cpuTimes(b, named), map[string]float64{}
	work()
	for pid, after := range cpuTimes(b, named) {
		used[after.part] += after.seconds - before[pid].seconds
	}
	return used
}
