package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

// awaitPushes returns when no push has a cause left.
func awaitPushes(app *apptest.App) {
	app.CatchUp()
	app.Eventually("the pushes are sent", func() bool { return app.Number(`SELECT count(*) FROM push_causes`) == 0 })
}

func TestABurstIsOnePushWithTheBadge(t *testing.T) {
	service := startPushService(t)
	app := apptest.Start(t, service.allowed())
	ana := app.SignUp("ana")
	phone, dead, moved := service.subscribe(ana), service.subscribe(ana), service.subscribe(ana)
	service.answer(dead.path, http.StatusGone)
	service.answer(moved.path, http.StatusTemporaryRedirect)
	post := ana.Post("hello")
	app.StopWorkers()
	for i := range 5 {
		app.SignUp(fmt.Sprint("fan", i)).Like(post)
	}
	app.StartWorkers()
	awaitPushes(app)

	require.Len(t, phone.pushes(), 1)
	require.JSONEq(t, fmt.Sprintf(`["LIKE", %q, 5, 1, "fan4", "hello"]`, post), phone.pushes()[0].Get("[kind,targetId,count,unreadCount,actorName,excerpt]").Raw)
	require.Contains(t, service.got(phone.path)[0].header.Get("Authorization"), "k="+app.Anonymous().Do(`{ pushPublicKey }`).Str)
	require.Equal(t, 2, app.Number(`SELECT count(*) FROM push_devices`), "the dead one is dropped")
	require.Empty(t, service.got("/redirected"))

	ana.DeleteAccount()
	app.Eventually("the devices are erased", func() bool { return app.Number(`SELECT count(*) FROM push_devices`) == 0 })
}

// Guarantee P1. Each first try fails, and something changes before the next.
func TestAPushPassesTheRuleEachTimeThatItIsSent(t *testing.T) {
	service := startPushService(t)
	app := apptest.Start(t, service.allowed())
	type scene struct {
		author, reader *apptest.Person
		post           string
		device         *browser
		tries          int
	}
	changes := map[string]func(*scene){
		"nothing":   func(*scene) {},
		"blocked":   func(s *scene) { s.author.Block(s.reader) },
		"deleted":   func(s *scene) { s.author.Delete(s.post) },
		"private":   func(s *scene) { s.author.UpdateProfile(V{"isPrivate": true}) },
		"suspended": func(s *scene) { app.Admin().Suspend(s.author, true) },
		"muted":     func(s *scene) { s.reader.MuteWord("secret", true) },
		"read":      func(s *scene) { s.reader.ReadAll() },
		"unwanted":  func(s *scene) { s.reader.Prefer("MENTION", V{"push": false}) },
		"handed_on": func(s *scene) { s.author.Do(registerDevice, s.device.subscription()) },
		"signed_out": func(s *scene) {
			s.reader.Do(change(fmt.Sprintf(`unregisterPushDevice(endpoint: %q)`, service.URL+s.device.path)))
		},
	}
	scenes := map[string]*scene{}
	for name := range changes {
		for _, inInbox := range lo.Ternary(name == "read", []bool{true}, []bool{true, false}) {
			handle := fmt.Sprint(name, "0", inInbox)
			s := &scene{author: app.SignUp(handle + "_a"), reader: app.SignUp(handle)}
			s.reader.Prefer("MENTION", V{"inbox": inInbox})
			s.device = service.subscribe(s.reader)
			service.answer(s.device.path, http.StatusServiceUnavailable)
			s.post, scenes[handle] = s.author.Post("a secret for @"+handle), s
		}
	}
	app.Eventually("each has been tried", func() bool { return app.Number(`SELECT count(*) FROM pushes WHERE failures > 0`) == len(scenes) })
	app.StopWorkers()
	for handle, s := range scenes {
		changes[strings.Split(handle, "0")[0]](s)
		s.tries = len(s.device.pushes())
		service.answer(s.device.path, http.StatusCreated)
	}
	app.StartWorkers()
	awaitPushes(app)
	for handle, s := range scenes {
		require.Len(t, s.device.pushes()[s.tries:], lo.Ternary(strings.HasPrefix(handle, "nothing"), 1, 0), handle)
	}
}

func TestPreferencesChooseWhatReachesTheInboxAndPush(t *testing.T) {
	service := startPushService(t)
	app := apptest.Start(t, service.allowed())
	ana, friend, stranger := app.SignUp("ana"), app.SignUp("friend"), app.SignUp("stranger")
	ana.Follow(friend)
	device, post := service.subscribe(ana), ana.Post("hello")
	ana.Prefer("LIKE", V{"inbox": false, "push": false})
	ana.Prefer("REPLY", V{"push": false, "onlyFromFollowed": true})
	ana.Prefer("FOLLOW", V{"inbox": false})
	for _, other := range []*apptest.Person{friend, stranger} {
		other.Like(post)
		other.Reply(post, "from "+other.Handle)
	}
	stranger.Follow(ana)
	awaitPushes(app)

	require.Equal(t, []string{"from friend"}, apptest.Strings("excerpt", ana.Inbox()...))
	require.Equal(t, 1, ana.Unread())
	require.Equal(t, []string{"FOLLOW"}, apptest.Strings("kind", device.pushes()...))
	preferences := ana.Do(`{ notificationPreferences { kind inbox push onlyFromFollowed } }`)
	require.JSONEq(t, `[[true, false, true], [true, true, false]]`, preferences.Get(`[#(kind="REPLY").[inbox,push,onlyFromFollowed],#(kind="QUOTE").[inbox,push,onlyFromFollowed]]`).Raw)
}

func TestAnEndpointThatAUserGivesCannotBePrivate(t *testing.T) {
	service := startPushService(t)
	app, ana, ben := startWithAnaAndBen(t)
	device := service.subscribe(ana.At(app.Serve(service.allowed())))
	port := strings.TrimPrefix(service.URL, "http://127.0.0.1")
	for _, origin := range []string{"http://127.0.0.1", "https://127.0.0.1", "https://[::ffff:127.0.0.1]", "http://localhost"} {
		require.Equal(t, "endpoint", ana.Try(registerDevice, device.subscription(), V{"endpoint": origin + port + device.path}).Field(), origin)
	}

	// A name passes that check, and is stopped when it is dialled. So is the first device, since the workers allow no private host.
	ana.Do(registerDevice, device.subscription(), V{"endpoint": "https://localhost" + port + device.path})
	ben.Follow(ana)
	awaitPushes(app)
	require.Empty(t, device.pushes())
	require.Zero(t, app.Number(`SELECT count(*) FROM push_devices`))
}
