package harness

import (
	"errors"
	"path/filepath"

	"example.com/squall/disk/storage"
	"example.com/squall/internal/strictyaml"
)

// LoadDisk returns the preset of that name, or else the model in that file. A relative path starts from dir.
func LoadDisk(name, dir string) (*storage.Model, error) {
	return loadPresetOrFile("disk", name, dir, storage.Presets(), func(m *storage.Model) *string { return &m.Name }, validateDisk)
}

func validateDisk(m *storage.Model) (key string, err error) {
	if wrong, ok := errors.AsType[*strictyaml.Error](m.Validate()); ok {
		return wrong.Key, wrong.Err
	}
	return "", nil
}

// resolveDisk puts the model itself in the place of its name, so that a stored run needs no other file.
func (r *run) resolveDisk() (err error) {
	if r.Disk == nil {
		return nil
	}
	if r.Disk.IsNameOnly() {
		if r.Disk, err = LoadDisk(r.Disk.Name, filepath.Dir(r.file)); err != nil {
			return r.newKeyError("disk", err)
		}
	}
	if key, err := validateDisk(r.Disk); err != nil {
		return r.newKeyError("disk."+key, err)
	}
	r.spec.NewDevice, r.syncDuration = r.Disk.NewDevice, r.Disk.EstimateSyncTime(min(max(int(r.Payload), 0), maxPayload))
	return nil
}
