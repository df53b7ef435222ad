name: helm-chart
description: A Helm chart
protocols: [helm]
recognize: [Chart.yaml]
ignore_file: { name: .helmignore, syntax: helm }
leave_out: ["/templates/.?*"]
# What `helm dependency build` fetches, and repositories mostly ignore.
keep: ["/charts/*.tgz"]
built_in: ["charts/NAME-[0-9v]*.tgz", "charts/NAME/Chart.yaml"]
metadata:
  # Charts of apiVersion v1 list their dependencies in a file of their own.
  - { files: "{Chart,requirements}.yaml", reader: yaml }
schema:
  type: object
  if: { required: [dependencies], maxProperties: 1 }
  else: { required: [name, version] }
  properties:
    name: { type: [string, number], x-pinion: name }
    version: { type: [string, number], x-pinion: label }
    dependencies:
      type: [array, "null"]
      items:
        type: object
        required: [name]
        properties:
          name: { type: string, x-pinion: dependency-name }
          alias: { type: [string, "null"], x-pinion: alias }
          version: { type: [string, number, "null"], x-pinion: constraint, x-pinion-grammar: semver }
        oneOf:
          - description: A chart inside this one, which is part of its digest
            properties:
              repository: { type: [string, "null"], pattern: '^$|^file://(\./)?[^./]' }
          - description: A chart beside this one, which must be pinned with it
            x-pinion: dependency
            required: [repository]
            properties:
              repository: { type: string, pattern: '^file://((\./)?\.\.|/)', x-pinion: source, x-pinion-strip: "file://" }
          - description: A chart from a repository
            x-pinion: dependency
            x-pinion-external: true
            required: [repository]
            properties:
              repository: { type: string, minLength: 1, not: { pattern: "^file://" }, x-pinion: source }
