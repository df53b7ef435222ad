name: image
description: A container image, named by its digest in its registry
protocols: [image]
recognize: [pinion-image.json]
metadata:
  - { files: pinion-image.json, reader: json }
schema:
  type: object
  required: [repository, digest]
  properties:
    repository: { type: string, pattern: '^[\w.:-]+(/[a-z0-9._-]+)+$' }
    digest: { type: string, pattern: "^sha256:[0-9a-f]{64}$" }
    version: { type: string, x-pinion: label }
