//go:build !linux

package sqlite

import (
	"fmt"
	"io/fs"
	"reflect"
)

// getFileIdentity returns the inode number and the creation time, as far as the operating
// system reports them. Their fields have different names on macOS, the BSDs and Windows.
func getFileIdentity(_ string, file fs.FileInfo) (identity string) {
	status := reflect.Indirect(reflect.ValueOf(file.Sys()))
	for _, name := range []string{"Ino", "Birthtimespec", "CreationTime"} {
		if field := status.FieldByName(name); field.IsValid() {
			identity += fmt.Sprint(field, "/")
		}
	}
	return identity
}
