package page

import (
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

// Sealer encrypts and signs cursors. A scan can stop on a hidden post, so a
// cursor must not be readable. Any server with the secret can open it.
type Sealer struct {
	// The first cipher seals, and any of them opens.
	ciphers  []cipher.AEAD
	nonceKey []byte
}

// NewSealer seals with the secret, and also opens what the others have sealed.
func NewSealer(secret string, others ...string) *Sealer {
	s := &Sealer{nonceKey: keyedHash([]byte(secret), []byte("cursor nonce"))}
	for _, secret := range append([]string{secret}, others...) {
		aead, err := chacha20poly1305.New(keyedHash([]byte(secret), []byte("cursor cipher")))
		if err != nil {
			panic(err) // only a key of another length fails
		}
		s.ciphers = append(s.ciphers, aead)
	}
	return s
}

// Scope makes and opens the cursors of one list.
type Scope struct {
	sealer *Sealer
	digest [sha256.Size]byte
}

// Scope ties cursors to a list's name, its viewer and its arguments.
func (s *Sealer) Scope(parts ...any) Scope {
	return Scope{s, sha256.Sum256(encode(parts))}
}

// Seal makes a cursor of a value. The nonce is derived from the value, so a
// position always has the same cursor, which is how clients recognise an edge.
func (s Scope) Seal(value any) string {
	plain := encode(value)
	nonce := slices.Clip(keyedHash(s.sealer.nonceKey, s.digest[:], plain)[:chacha20poly1305.NonceSize])
	return base64.RawURLEncoding.EncodeToString(s.sealer.ciphers[0].Seal(nonce, nonce, plain, s.digest[:]))
}

// Open reads a cursor into value, and reports whether it was sealed for this scope.
func (s Scope) Open(cursor string, value any) bool {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(cursor)
	// Even the strict decoder ignores line breaks.
	if err != nil || len(sealed) < chacha20poly1305.NonceSize || strings.ContainsAny(cursor, "\r\n") {
		return false
	}
	for _, aead := range s.sealer.ciphers {
		if plain, err := aead.Open(nil, sealed[:chacha20poly1305.NonceSize], sealed[chacha20poly1305.NonceSize:], s.digest[:]); err == nil {
			return json.Unmarshal(plain, value) == nil
		}
	}
	return false
}

func keyedHash(key []byte, parts ...[]byte) []byte {
	hash := hmac.New(sha256.New, key)
	for _, part := range parts {
		hash.Write(part)
	}
	return hash.Sum(nil)
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("a cursor cannot hold a %T: %v", value, err))
	}
	return encoded
}
