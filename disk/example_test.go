package disk_test

import (
	"fmt"

	"example.com/squall/disk"
)

// A crash keeps what was synced, and loses the rest.
func ExampleImage_Restart() {
	var image disk.Image
	file := image.Open("log")
	_, _ = file.WriteAt([]byte("kept"), 0)
	file.Settle(1, false)
	_, _ = file.WriteAt([]byte("lost"), 4)
	fmt.Println(file.Size())

	image.Restart(nil)
	fmt.Println(image.Open("log").Size())
	// Output:
	// 8
	// 4
}
