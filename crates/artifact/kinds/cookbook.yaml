name: cookbook
description: A Chef cookbook
protocols: [chef]
recognize: [metadata.json, metadata.rb]
ignore_file: { name: chefignore, syntax: chef }
# Chef skips dot folders at the top, whatever chefignore says.
leave_out: ["/.*/"]
metadata:
  - { files: metadata.json, reader: json }
  - { files: metadata.rb, reader: chef }
default_label: 0.0.0
schema:
  type: object
  properties:
    name: { type: string, x-pinion: name }
    version: { type: string, x-pinion: label }
    dependencies:
      type: object
      additionalProperties:
        x-pinion: dependency
        oneOf:
          - { type: string }
          # Chef 0.9 wrote lists, and cookbooks of that age are still about.
          - { type: array, items: { type: string } }
  # Chef demands a name. A metadata.json without one is likely another program's, and a kind is for life.
  required: [name]
