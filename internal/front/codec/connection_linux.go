package codec

import "golang.org/x/sys/unix"

func setUnsentLimit(socket uintptr, bytes int) {
	_ = unix.SetsockoptInt(int(socket), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, bytes) // it need not be TCP
}
