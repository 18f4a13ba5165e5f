package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	product "github.com/refract/refract/app"
	"github.com/refract/refract/e2e/apptest"
)

// An election can roll back anything less, after its offset was committed. One server has no elections, so this reads its record of the commands.
func TestWorkersReadAndWriteWhatAMajorityOfMongoDBHolds(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	require.NoError(t, product.Migrate(t.Context(), app.Settings))
	database := app.Mongo()
	require.NoError(t, database.RunCommand(t.Context(), bson.M{"profile": 2}).Err())
	app.StartWorkers()
	app.CatchUp()
	require.NoError(t, database.RunCommand(t.Context(), bson.M{"profile": 0}).Err())
	for _, concern := range []string{"command.writeConcern.w", "command.readConcern.level"} {
		var asked []string
		require.NoError(t, database.Collection("system.profile").Distinct(t.Context(), concern, bson.M{}).Decode(&asked))
		require.Equal(t, []string{"majority"}, asked, concern)
	}
}
