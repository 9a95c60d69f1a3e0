package docker

import "github.com/moby/moby/client"

// ImageName is that of the test binary's image.
var ImageName = imageName

// Engine returns a client of the engine that runs use.
func Engine() (client.APIClient, error) {
	engine, err := connectEngine()
	if err != nil {
		return nil, err
	}
	return engine.Client(), nil
}
