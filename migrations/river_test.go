package migrations

import (
	"testing"

	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/stretchr/testify/require"
)

func TestRiverNeedsNoLaterSchemaThanWeApply(t *testing.T) {
	migrator, err := rivermigrate.New(riverpgxv5.New(nil), nil)
	require.NoError(t, err)
	require.Len(t, migrator.AllVersions(), riverVersion)
}
