package fault

import (
	"fmt"
	"runtime/debug"
)

// Panicked makes an internal error of what recover returned, with the stack for the log.
func Panicked(value any) error { return Internal(fmt.Errorf("panic: %v\n%s", value, debug.Stack())) }

// Catch is for a request's work on a goroutine of its own, where a panic would end the process.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Panicked(value)
		}
	}()
	return work()
}
