# Copy this to .gitlab-ci.yml, and the script beside it to ci/release.
# Set the variables PINION_URL, PINION_TARBALL_URL and PINION_TARBALL_SHA256 and, masked and protected, PINION_TOKEN.
release:
  stage: deploy
  image: debian:stable-slim
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # One run at a time, so that staging holds still while it is checked.
  resource_group: release
  timeout: 1h
  variables:
    GIT_DEPTH: "0" # All commits, for provenance
    CHECK_COMMAND: ci/smoke-test
  before_script:
    - apt-get update --quiet
    - apt-get install --quiet --yes --no-install-recommends ca-certificates curl git jq
    - curl --fail --silent --show-error --location --output /tmp/pinion.tar.gz "$PINION_TARBALL_URL"
    - echo "$PINION_TARBALL_SHA256  /tmp/pinion.tar.gz" | sha256sum --check
    - tar -xzf /tmp/pinion.tar.gz -C /usr/local --strip-components 1 --keep-directory-symlink
  script:
    - RUN_URL="$CI_JOB_URL" REASON="$CI_COMMIT_TITLE" ci/release cookbooks/*/
  # A request that is still waiting shows as a warning.
  allow_failure:
    exit_codes: 4
