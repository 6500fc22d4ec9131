//go:build !unix

package atomicfile

import "os"

func duplicate(int, string) (*os.File, error) { return nil, os.ErrNotExist }
