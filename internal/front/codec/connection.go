package codec

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"syscall"
)

type connectionKey struct{}

// WithConnection is a server's ConnContext. It lets a [Sender] do what a deadline cannot.
func WithConnection(ctx context.Context, connection net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, connection)
}

// connectionOf returns nil if the server has not said, as in HTTP/3.
func connectionOf(r *http.Request) net.Conn {
	connection, _ := r.Context().Value(connectionKey{}).(net.Conn)
	return connection
}

// limitUnsent has the system hold little that it cannot send yet. Otherwise it takes megabytes,
// and lets a write go on only when a third of them are gone, so a slow client would seem stalled.
// Where that cannot be done, a client just has to be faster.
func limitUnsent(connection net.Conn) {
	control(connection, func(socket uintptr) { setUnsentLimit(socket, 2*sendPiece) })
}

// cork has the system gather writes into full packets, until it is called again with false.
func cork(connection net.Conn, isOn bool) {
	control(connection, func(socket uintptr) { setCork(socket, isOn) })
}

// control does nothing if the connection has no socket.
func control(connection net.Conn, set func(socket uintptr)) {
	if secure, is := connection.(*tls.Conn); is {
		connection = secure.NetConn()
	}
	socket, is := connection.(syscall.Conn)
	if !is {
		return
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(set)
	}
}
