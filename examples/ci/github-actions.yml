# Copy this to .github/workflows/release.yml, and the script beside it to ci/release.
# Set the variables PINION_URL, PINION_TARBALL_URL and PINION_TARBALL_SHA256, and the secret PINION_TOKEN.
name: Release

on:
  push:
    branches: [main]

permissions:
  contents: read

# One run at a time, so that staging holds still while it is checked.
concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # All commits, for provenance
          persist-credentials: false

      - name: Install Pinion
        env:
          URL: ${{ vars.PINION_TARBALL_URL }}
          SHA256: ${{ vars.PINION_TARBALL_SHA256 }}
        working-directory: ${{ runner.temp }}
        run: |
          curl --fail --silent --show-error --location --output pinion.tar.gz "$URL"
          echo "$SHA256  pinion.tar.gz" | sha256sum --check
          mkdir pinion
          tar -xzf pinion.tar.gz -C pinion --strip-components 1
          echo "$PWD/pinion/bin" >> "$GITHUB_PATH"

      - name: Push, check and promote
        env:
          PINION_URL: ${{ vars.PINION_URL }}
          PINION_TOKEN: ${{ secrets.PINION_TOKEN }}
          CHECK_COMMAND: ci/smoke-test
          RUN_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
        run: |
          status=0
          REASON=$(git log -1 --format=%s) ci/release cookbooks/*/ || status=$?
          if [ "$status" = 4 ]; then
            echo "::warning::Not in production yet: a request is waiting in Pinion."
          else
            exit "$status"
          fi
