package e2e

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

// receiver is a server on loopback that keeps what it is sent, by path.
type receiver struct {
	*httptest.Server
	mutex    sync.Mutex
	requests map[string][]received
	statuses map[string]int
}

type received struct {
	header http.Header
	body   []byte
}

// hangs is a status that makes a receiver answer nothing.
const hangs = -1

func startReceiver(t *testing.T) *receiver {
	r := &receiver{requests: map[string][]received{}, statuses: map[string]int{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mutex.Lock()
		r.requests[request.URL.Path] = append(r.requests[request.URL.Path], received{request.Header, body})
		status := cmp.Or(r.statuses[request.URL.Path], http.StatusCreated)
		if r.mutex.Unlock(); status == hangs {
			<-request.Context().Done()
			return
		}
		w.Header().Set("Location", "/redirected")
		w.WriteHeader(status)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) answer(path string, status int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.statuses[path] = status
}

func (r *receiver) got(path string) []received {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.requests[path]
}

type pushService struct{ *receiver }

func startPushService(t *testing.T) pushService { return pushService{startReceiver(t)} }

func (s pushService) allowed() apptest.Option {
	return apptest.Option{"PRIVATE_PUSH_HOSTS": s.Listener.Addr().String()}
}

const registerDevice = `mutation($endpoint: String!, $p256dh: String!, $auth: String!) { registerPushDevice(endpoint: $endpoint, p256dh: $p256dh, auth: $auth) { endpoint } }`

type browser struct {
	service pushService
	path    string
	key     *ecdh.PrivateKey
	auth    []byte
}

func (s pushService) subscribe(p *apptest.Person) *browser {
	b := &browser{s, "/" + rand.Text(), lo.Must(ecdh.P256().GenerateKey(rand.Reader)), []byte(rand.Text()[:16])}
	p.Do(registerDevice, b.subscription())
	return b
}

func (b *browser) subscription() V {
	encode := base64.RawURLEncoding.EncodeToString
	return V{"endpoint": b.service.URL + b.path, "p256dh": encode(b.key.PublicKey().Bytes()), "auth": encode(b.auth)}
}

// pushes decrypts each as RFC 8291 describes.
func (b *browser) pushes() []gjson.Result {
	return xslices.Map(b.service.got(b.path), func(push received) gjson.Result {
		salt, sender, sealed := push.body[:16], push.body[21:86], push.body[86:]
		shared := lo.Must(b.key.ECDH(lo.Must(ecdh.P256().NewPublicKey(sender))))
		secret := lo.Must(hkdf.Key(sha256.New, shared, b.auth, "WebPush: info\x00"+string(b.key.PublicKey().Bytes())+string(sender), 32))
		derive := func(name string, length int) []byte {
			return lo.Must(hkdf.Key(sha256.New, secret, salt, "Content-Encoding: "+name+"\x00", length))
		}
		gcm := lo.Must(cipher.NewGCM(lo.Must(aes.NewCipher(derive("aes128gcm", 16)))))
		return gjson.ParseBytes(bytes.TrimRight(lo.Must(gcm.Open(nil, derive("nonce", 12), sealed, nil)), "\x00\x02"))
	})
}
