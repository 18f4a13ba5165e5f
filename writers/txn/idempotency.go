package txn

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/txn/db"
)

const maxKeyBytes = 200

// Attempt is one call of a mutation that creates something. Its JSON is hashed and stored, so it must not change between releases.
type Attempt struct {
	// Key is nil when the client sent none.
	Key       *string `json:"-"`
	Operation string
	Input     any
}

// CreateOnce runs work that creates something, as the viewer. If they used the key in the last
// 24 hours, it returns the id that the first call made instead. Concurrent retries wait for each other.
func CreateOnce(ctx context.Context, as Runner, database *pg.DB, attempt Attempt, create func(*Tx) (int64, error)) (id int64, err error) {
	err = as(ctx, database, func(tx *Tx) error {
		id, err = tx.once(ctx, attempt, create)
		return err
	})
	return id, err
}

func (tx *Tx) once(ctx context.Context, attempt Attempt, create func(*Tx) (int64, error)) (int64, error) {
	if attempt.Key == nil {
		return create(tx)
	}
	key := *attempt.Key
	if key == "" || len(key) > maxKeyBytes || bytes.ContainsRune([]byte(key), 0) {
		return 0, fault.BadInput("idempotencyKey", "idempotencyKey must be 1 to %d bytes, none of them NUL", maxKeyBytes)
	}
	encoded, err := json.Marshal(attempt)
	if err != nil {
		return 0, err
	}
	fingerprint, queries, later := sha256.Sum256(encoded), db.New(tx), db.New(tx.Deferred())
	if tx.isShared { // a key that is taken fails the shared transaction, and this write is then done again alone
		id, err := create(tx)
		return id, cmp.Or(err, later.InsertKey(ctx, db.InsertKeyParams{UserID: tx.Viewer, Key: key, Fingerprint: fingerprint[:], ObjectID: id}))
	}
	claimed, err := queries.ClaimKey(ctx, tx.Viewer, key, fingerprint[:])
	if err != nil {
		return 0, err
	}
	if claimed == 0 {
		used, err := queries.UsedKey(ctx, tx.Viewer, key)
		if err == nil && !bytes.Equal(used.Fingerprint, fingerprint[:]) {
			return 0, fault.Conflict("idempotencyKey", "this idempotencyKey was used with other input")
		}
		return used.ObjectID, err
	}
	id, err := create(tx)
	if err != nil {
		return 0, err
	}
	return id, later.BindKey(ctx, id, tx.Viewer, key)
}
