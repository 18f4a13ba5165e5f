package devstack

import (
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/shirou/gopsutil/v4/disk"
)

const (
	memoryFolder = "/dev/shm"
	// roomInMemory is several times what the whole test suite holds at once. A container's /dev/shm is often only 64 MB.
	roomInMemory = 4 << 30
)

// inMemory is where a disposable stack's data lies if there is room. Tests make and drop thousands of files each.
func (f folder) inMemory() string {
	return fmt.Sprintf("%s/refract-%.8x", memoryFolder, sha256.Sum256([]byte(f)))
}

// dataFolder creates and returns the folder of every server's data.
func (f folder) dataFolder(disposable bool) (string, error) {
	if room, err := disk.Usage(memoryFolder); disposable && err == nil && room.Free >= roomInMemory {
		return f.inMemory(), ensureOwnDir(f.inMemory())
	}
	return f.path("data"), nil
}

// dropData also removes what an earlier run left in memory.
func (f folder) dropData() error {
	for _, srv := range servers {
		if err := os.RemoveAll(f.path("data", srv.name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(f.inMemory())
}
