name: data-bag
description: A Chef data bag, as a folder with one JSON file for each item
prefix: bag.
secret: true
protocols: [chef-data-bag]
recognize: ["*.json"]
containing: ['"id"\s*:\s*"']
alone: true
metadata:
  - { files: "*.json", reader: json }
schema:
  type: object
  required: [id]
  properties:
    id: { type: string }
