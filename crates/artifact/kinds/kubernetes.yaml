name: kubernetes
description: A set of Kubernetes objects in YAML or JSON
protocols: [kubernetes]
recognize: ["*.yaml", "*.yml", "*.json"]
# With `metadata`, an object whose apiVersion is misspelt is refused, and not passed over.
containing:
  - '(?im)^kind\s*:|^(\{.*| {1,4}|\t)"kind"\s*:'
  - '(?im)^(apiVersion|metadata)\s*:|^(\{.*| {1,4}|\t)"apiVersion"\s*:'
metadata:
  - { files: "**/*.{yaml,yml,json}", reader: yaml }
schema:
  type: object
  required: [apiVersion, kind]
  properties:
    apiVersion: { type: string }
    kind: { type: string }
    metadata:
      type: object
      properties:
        name: { type: string, x-pinion: name }
        labels:
          properties:
            app.kubernetes.io/version:
              if: { type: string, pattern: '^v?\d+(\.\d+){1,2}([-+][\w.-]+)?$' }
              then: { x-pinion: label }
  $ref: "#/$defs/workload"
  $defs:
    # A pod, or whatever has one as its template.
    workload:
      properties:
        spec: { $ref: "#/$defs/workload" }
        template: { $ref: "#/$defs/workload" }
        jobTemplate: { $ref: "#/$defs/workload" }
        containers: { items: { $ref: "#/$defs/container" } }
        initContainers: { items: { $ref: "#/$defs/container" } }
    container:
      properties:
        image:
          if: { type: string, pattern: "^pinion://" }
          then: { pattern: '^pinion://[\w.-]+$', x-pinion: [dependency, dependency-name], x-pinion-strip: "pinion://" }
