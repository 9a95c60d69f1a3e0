package measure

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"
	"unsafe"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"example.com/squall/disk/storage"
)

// openTemporaryFile returns a new file with no name, whose reads and writes pass the page cache by.
func openTemporaryFile(dir string, size int64) (*os.File, error) {
	var system unix.Statfs_t
	if err := unix.Statfs(dir, &system); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if kind := uint32(system.Type); kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC {
		return nil, fmt.Errorf("%s is held in memory; name a folder on the disk", dir)
	}
	if free := system.Bavail * uint64(system.Bsize); uint64(size) > free/2 {
		return nil, fmt.Errorf("%s has %s free, and the file may take at most half; lower --file-size", dir, humanize.IBytes(free))
	}
	file, err := os.CreateTemp(dir, ".squall-measure-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		if _, err = unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_DIRECT); err != nil {
			err = fmt.Errorf("the file system of %s has no direct I/O: %w", dir, err)
		}
	}
	if err == nil {
		err = file.Truncate(size)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// aioControlBlock and event are struct iocb and struct io_event of linux/aio_abi.h.
type (
	aioControlBlock struct {
		slot         uint64
		_            [2]uint32
		opcode, _    uint16
		file         uint32
		buffer, size uint64
		offset       int64
		_, _         uint64
	}
	aioEvent struct {
		slot, _   uint64
		result, _ int64
	}
)

// runAtQueueDepth keeps so many requests under way until next has no more, through the kernel's asynchronous
// I/O. Like fio's libaio engine, it submits and collects them one at a time, on one thread.
func runAtQueueDepth(file *os.File, depth int, size int64, next func() (storage.Request, bool), done func(latency time.Duration)) error {
	// Mapped memory is aligned as direct I/O needs. Random bytes cannot be compressed.
	buffers, err := unix.Mmap(-1, 0, depth*int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Munmap(buffers) }()
	_, _ = rand.Read(buffers) // it never fails
	var ring uintptr
	if _, _, errno := unix.Syscall(unix.SYS_IO_SETUP, uintptr(depth), uintptr(unsafe.Pointer(&ring)), 0); errno != 0 {
		return os.NewSyscallError("io_setup", errno)
	}
	defer func() { _, _, _ = unix.Syscall(unix.SYS_IO_DESTROY, ring, 0, 0) }() // it waits for what is under way

	// Raw calls keep the scheduler from handing the thread over around each wait, which would be measured too.
	controls, started, descriptor, pending := make([]aioControlBlock, depth), make([]time.Time, depth), uint32(file.Fd()), 0
	submit := func(slot int) error {
		r, ok := next()
		if !ok {
			return nil
		}
		c := &controls[slot]
		*c = aioControlBlock{slot: uint64(slot), file: descriptor, buffer: uint64(uintptr(unsafe.Pointer(&buffers[slot*int(size)]))), size: uint64(size), offset: r.Offset}
		if r.Kind == storage.Write {
			c.opcode = 1 // IOCB_CMD_PWRITE
		}
		started[slot], pending = time.Now(), pending+1
		if _, _, errno := unix.RawSyscall(unix.SYS_IO_SUBMIT, ring, 1, uintptr(unsafe.Pointer(&c))); errno != 0 {
			return os.NewSyscallError("io_submit", errno)
		}
		return nil
	}
	for slot := 0; slot < depth && err == nil; slot++ {
		err = submit(slot)
	}
	for pending > 0 && err == nil {
		var e aioEvent
		switch _, _, errno := unix.RawSyscall6(unix.SYS_IO_GETEVENTS, ring, 1, 1, uintptr(unsafe.Pointer(&e)), 0, 0); {
		case errno == unix.EINTR:
		case errno != 0:
			return os.NewSyscallError("io_getevents", errno)
		case e.result == -int64(unix.EINVAL):
			return errors.New("the disk refuses requests of this size; use a multiple of 4KiB")
		case e.result < 0:
			return unix.Errno(-e.result)
		case e.result != size:
			return fmt.Errorf("a request moved %d bytes of %d", e.result, size)
		default:
			done(time.Since(started[e.slot]))
			pending--
			err = submit(int(e.slot))
		}
	}
	return err
}
