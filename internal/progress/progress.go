// Package progress reports the progress of long tasks.
package progress

// Func is called often, so it should be cheap. A total of 0 is unknown.
type Func func(stage string, done, total int64)

// Silent is for work that nobody watches.
func Silent(string, int64, int64) {}
