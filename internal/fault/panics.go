package fault

import (
	"fmt"
	"runtime/debug"
)

// Panicked makes an internal error of what recover returned, with the stack for the log.
func Panicked(value any) error { return Internal(fmt.Errorf("panic: %v\n%s", value, debug.Stack())) }

// Catch turns a panic into an error. A request's extra goroutines need it, or a panic would end the process.
func Catch(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Panicked(value)
		}
	}()
	return work()
}
