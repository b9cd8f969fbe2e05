package sql

import (
	"context"
	"reflect"

	"github.com/ncruces/go-sqlite3"

	"github.com/weft/weft/internal/request/limits"
)

// meteredContext counts what SQLite takes for sorts and temporary tables towards the
// gateway's total_memory. SQLite asks for Err as it runs, and stops at an error. It has no
// other way to tell of its growth.
type meteredContext struct {
	context.Context
	account *limits.Account
	// heap is the slice that SQLite allocates from. Its length only grows.
	heap    reflect.Value
	charged int
	refusal error
}

func newMeteredContext(ctx context.Context, db *sqlite3.Conn, account *limits.Account) *meteredContext {
	// The library does not export it. A test fails if a new version moves it.
	wrapper := reflect.ValueOf(db).Elem().FieldByName("wrp").Elem()
	heap := wrapper.FieldByName("Memory").Elem().FieldByName("Buf")
	// The first part is in the request's budget already.
	return &meteredContext{Context: ctx, account: account, heap: heap, charged: connectionSize}
}

func (m *meteredContext) Err() error {
	if size := m.heap.Len(); size > m.charged && m.refusal == nil {
		m.refusal = m.account.Spend(size - m.charged)
		m.charged = size
	}
	if m.refusal != nil {
		return m.refusal
	}
	return m.Context.Err()
}
