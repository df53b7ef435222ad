name: terraform-module
description: A Terraform module, or a repository of them
protocols: [terraform]
recognize: ["*.tf", "modules/*/*.tf"]
leave_out: [.terraform/, .terragrunt-cache/]
metadata:
  # The modules that examples and tests call are not this one's.
  - { files: "**/*.tf", reader: hcl, except: [examples/, example/, tests/, test/] }
reaches:
  - '(?m)^[^#\n]*\bsource\s*=\s*"((?:\./)?\.\./[^"]*)"'
  - '(?m)^[^#\n]*\$\{path\.module\}/(\.\./[^"$]*)'
schema:
  type: object
  properties:
    module:
      type: object
      additionalProperties:
        type: object
        properties:
          source: { type: string, x-pinion: source }
          version: { type: string, x-pinion: constraint }
        # A module that is called by its path is in this one's own files.
        if: { properties: { source: { pattern: '^\.\.?(/|$)' } } }
        else: { x-pinion: dependency, x-pinion-external: true }
