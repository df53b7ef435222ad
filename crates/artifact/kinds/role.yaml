name: role
description: A Chef role, as one JSON file
prefix: role.
protocols: [chef-role]
recognize: ["*.json"]
containing: ['"run_list"\s*:|"Chef::Role"|"chef_type"\s*:\s*"role"']
alone: true
metadata:
  - { files: "*.json", reader: json }
schema:
  type: object
  required: [name]
  properties:
    name: { type: string, x-pinion: name }
    run_list: { type: array, items: { type: string } }
