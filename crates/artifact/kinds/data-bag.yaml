name: data-bag
description: A Chef data bag, as a folder with one JSON file for each item
prefix: bag.
secret: true
protocols: [chef-data-bag]
recognize: ["*.json"]
containing: ['"id"\s*:\s*"']
lacking: ['"Chef::Role"|"chef_type"\s*:\s*"role"']
alone: true
inside: data_bags
metadata:
  - { files: "*.json", reader: json }
schema:
  type: object
  required: [id]
  properties:
    id: { type: string }
