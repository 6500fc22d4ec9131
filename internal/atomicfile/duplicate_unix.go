//go:build unix

package atomicfile

import (
	"os"
	"syscall"
)

func duplicate(fd int, name string) (*os.File, error) {
	fd, err := syscall.Dup(fd)
	return os.NewFile(uintptr(fd), name), err
}
