package docker

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/jsonmessage"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
)

const (
	// selfExecutable is still this process's binary when a new build has taken its name.
	selfExecutable = "/proc/self/exe"
	// entrypoint is the image's one file.
	entrypoint = "/squall"
	// imageComment tells the image from one that a user has built on it, which has its label too.
	imageComment = "Squall's own binary"
	// imagePrefix is under localhost, so that no registry is ever asked for the image.
	imagePrefix = "localhost/squall:"
)

func checkBinary() error {
	file, err := elf.Open(selfExecutable)
	if err != nil {
		return err
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return errors.New("a container holds only this binary, which needs C libraries; build it with CGO_ENABLED=0")
	}
	return nil
}

// imageName depends on the binary's content.
var imageName = sync.OnceValues(func() (string, error) {
	file, err := os.Open(selfExecutable)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxhash.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%s%016x", imagePrefix, hash.Sum64()), err
})

// buildImage makes the image, unless the engine has it. An import takes one
// request, where a Dockerfile would start containers and consult credential helpers.
func buildImage(api client.APIClient, name string) error {
	binary, err := os.Open(selfExecutable)
	if err != nil {
		return err
	}
	defer binary.Close()
	lockFile(binary) // or runs that start together would each build it
	ctx, cancel := newRequestContext()
	defer cancel()
	if _, err := api.ImageInspect(ctx, name); !errdefs.IsNotFound(err) {
		return err
	}
	archive, err := buildArchive(binary)
	if err != nil {
		return err
	}
	progress, err := api.ImageImport(ctx, client.ImageImportSource{Source: archive, SourceName: "-"}, name, client.ImageImportOptions{
		Message:  imageComment,
		Changes:  []string{fmt.Sprintf("LABEL %s=true", squallLabel)},
		Platform: ocispec.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH},
	})
	if err != nil {
		return err
	}
	defer progress.Close()
	return jsonmessage.DisplayStream(progress, io.Discard)
}

func buildArchive(file *os.File) (*bytes.Buffer, error) {
	binary, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := writer.WriteHeader(&tar.Header{Name: entrypoint[1:], Mode: 0o755, Size: int64(len(binary))}); err != nil {
		return nil, err
	}
	_, err = writer.Write(binary)
	return &archive, errors.Join(err, writer.Close())
}
