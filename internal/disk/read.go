package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"
)

// ErrIrregular means that a path is a directory, FIFO, socket or device, and should be a regular
// file.
var ErrIrregular = errors.New("not a regular file")

// Reader is an open regular file. It avoids os.File, whose poller and finalizer
// cost more than reading a small file does.
type Reader struct {
	Info Info
	path string
	fd   int
	read int64
}

// Open opens a regular file, following links. It never waits on a FIFO.
func Open(path string) (*Reader, error) {
	fd, err := open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, fd: fd}
	var st unix.Stat_t
	err = unix.Fstat(r.fd, &st)
	if r.Info = infoOf(&st); err == nil && r.Info.Type != Regular {
		err = ErrIrregular
	}
	if err != nil {
		r.Close()
		return nil, failed("open", path, err)
	}
	return r, nil
}

func (r *Reader) Read(p []byte) (n int, err error) {
	err = retry(func() (err error) {
		n, err = unix.Read(r.fd, p)
		return err
	})
	if err != nil {
		return 0, failed("read", r.path, err)
	}
	// A read that does not fill p, and ends at the size from fstat, has reached the end of the file. Returning io.EOF
	// now saves one more read call.
	if r.read += int64(n); n < len(p) && (n == 0 || r.read == r.Info.Size) {
		return n, io.EOF
	}
	return n, nil
}

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		var more int
		err = retry(func() (err error) {
			more, err = unix.Pread(r.fd, p[n:], offset+int64(n))
			return err
		})
		if err != nil {
			return n, failed("read", r.path, err)
		} else if more == 0 {
			return n, io.EOF
		}
		n += more
	}
	return n, nil
}

// Close releases the file. Nothing was written, so nothing can fail.
func (r *Reader) Close() { _ = unix.Close(r.fd) }

// ReadFile reads a regular file, and refuses one of more than limit bytes
// without reading it.
func ReadFile(path string, limit int64) ([]byte, error) {
	data, _, err := ReadInfo(path, limit)
	return data, err
}

// ReadInfo is ReadFile that also describes the file that it read.
func ReadInfo(path string, limit int64) ([]byte, Info, error) {
	r, err := Open(path)
	if err != nil {
		return nil, Info{}, err
	}
	defer r.Close()
	for data := []byte(nil); max(r.Info.Size, r.read) <= limit; {
		if len(data) == cap(data) {
			data = append(make([]byte, 0, max(r.Info.Size+1, 2*r.read)), data...)
		}
		n, err := r.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			return data, r.Info, nil
		} else if err != nil {
			return nil, r.Info, err
		}
	}
	return nil, r.Info, failed("read", path, TooLarge(limit))
}

// TooLarge returns the error for a file of more than limit bytes.
func TooLarge(limit int64) error {
	if limit < 1<<20 {
		return fmt.Errorf("larger than the limit of %d KiB", limit>>10)
	}
	return fmt.Errorf("larger than the limit of %d MiB", limit>>20)
}

// retry repeats a system call for as long as a signal interrupts it.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// failed wraps err in an fs.PathError. It returns nil if err is nil.
func failed(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
