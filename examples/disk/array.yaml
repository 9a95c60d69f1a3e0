# Four hard disks in RAID 5, behind a controller with a write cache.
phases:
  - {name: driver, servers: 4, service: {exponential: 10us}}
  - {name: controller, servers: 2, service: {lognormal: 30us, cv: 0.3}}
cache: {size: 64MiB, flush: 100us}
raid: {level: 5, drives: 4, stripe: 64KiB}
hdd: {capacity: 2TB, rpm: 7200, track_seek: 1ms, full_seek: 15ms, transfer: 180MB/s}
