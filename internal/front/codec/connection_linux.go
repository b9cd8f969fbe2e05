package codec

import "golang.org/x/sys/unix"

func setUnsentLimit(socket uintptr, bytes int) {
	_ = unix.SetsockoptInt(int(socket), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, bytes) // it need not be TCP
}

func setCork(socket uintptr, isOn bool) {
	value := 0
	if isOn {
		value = 1
	}
	_ = unix.SetsockoptInt(int(socket), unix.IPPROTO_TCP, unix.TCP_CORK, value)
}
