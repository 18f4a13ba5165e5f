package fault

import "errors"

// Outage says in what way a store is unavailable. It is for the log and for operators, and no client sees it.
type Outage string

const (
	// Unreachable is a host that refuses connections, drops them or stays silent.
	Unreachable Outage = "unreachable"
	// Overloaded is a store that is out of connections, memory or room in a queue.
	Overloaded Outage = "overloaded"
	// ReadOnly is a store that takes no writes.
	ReadOnly Outage = "read_only"
	// TimedOut is one call that took too long.
	TimedOut Outage = "timed_out"
	// Denied is a password, a privilege or a certificate that was not accepted.
	Denied Outage = "denied"
	// Failing is any other outage, such as a store that is still starting.
	Failing Outage = "failing"
)

// Of makes the UNAVAILABLE error for this outage of a store.
func (o Outage) Of(store string, cause error) error {
	return &Error{Code: CodeUnavailable, Message: store + " is unavailable", outage: o, cause: cause}
}

// Unavailable is for an outage of no particular kind.
func Unavailable(store string, cause error) error { return Failing.Of(store, cause) }

// OutageIn is empty unless err is UNAVAILABLE.
func OutageIn(err error) Outage {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.outage
	}
	return ""
}
