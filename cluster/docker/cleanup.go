package docker

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"
)

// The labels. Nothing is removed unless it has the first.
const (
	squallLabel = "squall"
	runLabel    = "squall.run"
	ownerLabel  = "squall.owner"
	imageLabel  = "squall.image"
)

// imageRetention is how long an image is kept for a binary that may be run again.
const imageRetention = 24 * time.Hour

func newLabelFilter() client.Filters { return client.Filters{}.Add("label", squallLabel+"=true") }

// cleanupMutex keeps the runs of a suite from removing the same things at once.
var cleanupMutex sync.Mutex

// removeAbandoned removes what killed harnesses have left, and old images that neither a run nor the caller uses.
func removeAbandoned(api client.APIClient, image string) error {
	cleanupMutex.Lock()
	defer cleanupMutex.Unlock()
	ctx, cancel := newRequestContext()
	defer cancel()
	images, imagesErr := api.ImageList(ctx, client.ImageListOptions{Filters: newLabelFilter()})
	containers, containersErr := api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: newLabelFilter()})
	networks, err := api.NetworkList(ctx, client.NetworkListOptions{Filters: newLabelFilter()})
	if err := errors.Join(imagesErr, containersErr, err); err != nil {
		return err
	}
	dead, inUse := map[string]bool{}, map[string]bool{image: true}
	note := func(labels map[string]string, created time.Time) {
		switch run := labels[runLabel]; {
		case run == "": // a user's container of Squall's image has only the image's label
		case isAbandoned(labels[ownerLabel], time.Since(created)):
			dead[run] = true
		default:
			inUse[labels[imageLabel]] = true
		}
	}
	for _, c := range containers.Items {
		note(c.Labels, time.Unix(c.Created, 0))
	}
	for _, n := range networks.Items {
		note(n.Labels, n.Created)
	}
	for run := range dead {
		err = errors.Join(err, removeRun(api, run))
	}
	for _, i := range images.Items {
		kept := slices.ContainsFunc(i.RepoTags, func(tag string) bool {
			return inUse[tag] || !strings.HasPrefix(tag, imagePrefix) && tag != "<none>:<none>"
		})
		if kept || time.Since(time.Unix(i.Created, 0)) < imageRetention {
			continue
		}
		seen, removeErr := api.ImageInspect(ctx, i.ID)
		if removeErr == nil && seen.Comment == imageComment {
			_, removeErr = api.ImageRemove(ctx, i.ID, client.ImageRemoveOptions{})
		}
		err = errors.Join(err, ignoreConcurrentRemoval(removeErr))
	}
	return err
}

// removeRun goes by the label, so it also finds what was made by a request whose answer was lost.
func removeRun(api client.APIClient, run string) error {
	ctx, cancel := newRequestContext()
	defer cancel()
	filters := newLabelFilter().Add("label", runLabel+"="+run)
	containers, containersErr := api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filters})
	networks, err := api.NetworkList(ctx, client.NetworkListOptions{Filters: filters})
	if err := errors.Join(containersErr, err); err != nil {
		return err
	}
	// A sidecar cannot end while a server in its namespaces is paused.
	for _, guests := range []bool{true, false} {
		var removals errgroup.Group
		removals.SetLimit(maxConcurrentStarts)
		for _, c := range containers.Items {
			if container.NetworkMode(c.HostConfig.NetworkMode).IsContainer() == guests {
				removals.Go(func() error { return removeContainer(api, c.ID) })
			}
		}
		err = errors.Join(err, removals.Wait())
	}
	for _, n := range networks.Items {
		ctx, cancel := newRequestContext()
		_, removeErr := api.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{})
		cancel()
		err = errors.Join(err, ignoreConcurrentRemoval(removeErr))
	}
	return err
}

func removeContainer(api client.APIClient, id string) error {
	ctx, cancel := newRequestContext()
	defer cancel()
	_, err := api.ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	return ignoreConcurrentRemoval(err)
}

// ignoreConcurrentRemoval forgives a removal that another harness has done, or is doing.
func ignoreConcurrentRemoval(err error) error {
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return nil
	}
	return err
}
