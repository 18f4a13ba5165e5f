// Package e2e tests Refract through its API, on real stores.
package e2e

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/refract/refract/e2e/apptest"
)

type V = apptest.V

// No goroutine of a server or a worker may outlive its test.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

// Most tests begin with one of these casts.

func startWithAna(t *testing.T) (app *apptest.App, ana *apptest.Person) {
	app = apptest.Start(t)
	return app, app.SignUp("ana")
}

func startWithAnaAndBen(t *testing.T) (app *apptest.App, ana, ben *apptest.Person) {
	app, ana = startWithAna(t)
	return app, ana, app.SignUp("ben")
}

func startWithAnaBenAndCy(t *testing.T) (app *apptest.App, ana, ben, cy *apptest.Person) {
	app, ana, ben = startWithAnaAndBen(t)
	return app, ana, ben, app.SignUp("cy")
}

// startWithShop has a merchant in UTC, whom mei owns.
func startWithShop(t *testing.T) (app *apptest.App, shop *apptest.Merchant) {
	app = apptest.Start(t)
	return app, app.SignUp("mei").OpenShop("UTC")
}
