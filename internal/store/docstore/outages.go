package docstore

import (
	"errors"
	"net/http"

	"github.com/samber/lo"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/refract/refract/internal/fault"
)

var errReadOnly = errors.New("it refuses writes")

// isOutage is true of every error but a rejected document, so that an unknown reply never parks an event.
func isOutage(err error) bool { return !errors.Is(err, ErrRejected) }

func diagnoseSearch(err error) fault.Outage {
	refused, ok := errors.AsType[*refusal](err)
	switch {
	case errors.Is(err, errReadOnly):
		return fault.ReadOnly
	case errors.Is(err, errSearchTimedOut):
		return fault.TimedOut
	case !ok:
		return ""
	// A block for a full disk has the status 429, and one by an operator 403. With 503, the cluster has no master.
	case refused.Cause.Type == "cluster_block_exception" && refused.Status != http.StatusServiceUnavailable:
		return fault.ReadOnly
	}
	return searchOutages[refused.Status]
}

var searchOutages = map[int]fault.Outage{
	http.StatusUnauthorized:    fault.Denied,
	http.StatusForbidden:       fault.Denied,
	http.StatusTooManyRequests: fault.Overloaded,
	http.StatusBadGateway:      fault.Unreachable,
	http.StatusRequestTimeout:  fault.TimedOut,
	http.StatusGatewayTimeout:  fault.TimedOut,
}

var mongoOutages = map[int]fault.Outage{
	6:     fault.Unreachable, // HostUnreachable, from a mongos
	7:     fault.Unreachable, // HostNotFound
	133:   fault.Unreachable, // FailedToSatisfyReadPreference: a shard has no primary
	13:    fault.Denied,      // Unauthorized
	18:    fault.Denied,      // AuthenticationFailed
	50:    fault.TimedOut,    // MaxTimeMSExpired
	262:   fault.TimedOut,    // ExceededTimeLimit
	146:   fault.Overloaded,  // ExceededMemoryLimit
	365:   fault.Overloaded,  // TemporarilyUnavailable
	462:   fault.Overloaded,  // IngressRequestRateLimitExceeded
	14031: fault.Overloaded,  // OutOfDiskSpace
	189:   fault.ReadOnly,    // PrimarySteppedDown
	371:   fault.ReadOnly,    // UserWritesBlocked
	10107: fault.ReadOnly,    // NotWritablePrimary
	13435: fault.ReadOnly,    // NotPrimaryNoSecondaryOk
}

func diagnoseMongo(err error) fault.Outage {
	if reply, ok := errors.AsType[mongo.ServerError](err); ok {
		if code, known := lo.Find(reply.ErrorCodes(), func(code int) bool { return mongoOutages[code] != "" }); known {
			return mongoOutages[code]
		}
	}
	switch {
	case errors.Is(err, errReadOnly):
		return fault.ReadOnly
	case errors.As(err, new(topology.WaitQueueTimeoutError)):
		return fault.Overloaded
	case errors.As(err, new(topology.ServerSelectionError)):
		return fault.Unreachable
	}
	return ""
}
