# For .gitlab-ci.yml. Set the variable SPINCHECK_URL to the repository that you take spincheck from.
speed:
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    GATE_BASE: $CI_MERGE_REQUEST_DIFF_BASE_SHA
    GATE_BUILD: cargo build --release
    GATE_COMMAND: target/release/simulate --steps 1000
    GATE_OPTIONS: |
      --threshold=5%
      --budget=2m
  script:
    - git clone --depth 1 "$SPINCHECK_URL" /tmp/spincheck
    - cargo install --locked --path /tmp/spincheck/harness
    - /tmp/spincheck/ci/gate-merge-base
  # A gate that the noise leaves open is a warning.
  allow_failure:
    exit_codes: 3
  artifacts:
    when: always
    paths:
      - spincheck-gate
    reports:
      junit: spincheck-gate/junit.xml
