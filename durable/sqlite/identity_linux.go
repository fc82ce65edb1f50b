package sqlite

import (
	"fmt"
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// getFileIdentity returns the inode number and the creation time, because inode numbers are
// reused. The device number is omitted: it may change when a volume is mounted again.
func getFileIdentity(path string, file fs.FileInfo) string {
	var inode, created string
	if stat, ok := file.Sys().(*syscall.Stat_t); ok {
		inode = fmt.Sprint(stat.Ino)
	}
	var status unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &status) == nil && status.Mask&unix.STATX_BTIME != 0 {
		created = fmt.Sprintf("%d.%09d", status.Btime.Sec, status.Btime.Nsec)
	}
	return inode + "/" + created
}
