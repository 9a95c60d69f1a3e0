package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"example.com/squall/internal/suggest"
)

// loadPresetOrFile returns the preset of that name, or else what is in that file, which is named after it by default.
func loadPresetOrFile[T any](kind, name, dir string, presets []T, nameOf func(*T) *string, mistake func(*T) (key string, err error)) (*T, error) {
	var names []string
	for _, preset := range presets {
		names = append(names, *nameOf(&preset))
		if strings.EqualFold(*nameOf(&preset), name) {
			return &preset, nil
		}
	}
	if filepath.Ext(name) == "" && !strings.ContainsAny(name, `/\`) {
		return nil, fmt.Errorf("%w (or name a .yaml file)", suggest.NewUnknownNameError(kind, name, names))
	}
	file := Scenario{file: name}
	if !filepath.IsAbs(name) {
		file.file = filepath.Join(dir, name)
	}
	loaded := new(T)
	if err := LoadYAML(file.file, loaded, &file.lines); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s", file.file)
	} else if err != nil {
		return nil, err
	}
	if key, err := mistake(loaded); err != nil {
		return nil, errors.New(file.newKeyError(key, err).Error()) // not a key of the scenario
	}
	if own := nameOf(loaded); *own == "" {
		*own = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	}
	return loaded, nil
}
