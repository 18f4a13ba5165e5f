package facts

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASnapshotSeesTheTransactionsThatHadEnded(t *testing.T) {
	for transaction, want := range map[uint64]bool{0: true, 9: true, 10: false, 11: true, 14: false, 19: true, 20: false, 1 << 40: false} {
		require.Equal(t, want, Snapshot("10:20:10,14").Sees(transaction), transaction)
	}
	require.True(t, Snapshot("4294967300:4294967300:").Sees(1<<32), "ids have 64 bits")
	require.False(t, Snapshot("").Sees(0))
}

func TestASnapshotCoversAnotherIfItSeesAllThatTheOtherSees(t *testing.T) {
	for why, c := range map[string]struct {
		snapshot, other Snapshot
		want            bool
	}{
		"itself":                             {"10:20:10,14", "10:20:10,14", true},
		"a transaction has ended since":      {"10:20:10", "10:20:10,14", true},
		"a long transaction runs in both":    {"10:30:10", "10:20:10", true},
		"a later transaction is running":     {"20:30:20,25", "20:20:", true},
		"the other is empty":                 {"10:20:10", "", true},
		"the other saw a later transaction":  {"20:20:", "21:21:", false},
		"the other saw a late commit":        {"10:20:10,14", "10:20:10", false},
		"a higher xmax hides no late commit": {"14:30:14", "20:20:", false},
		"it is empty":                        {"", "10:10:", false},
	} {
		require.Equal(t, c.want, c.snapshot.covers(c.other), why)
	}
}
