# For .github/workflows/. Put the repository that you take spincheck from in place of OWNER/spincheck.
name: Speed
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: OWNER/spincheck@main
        with:
          build: cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
          command: build/simulate --steps 1000
          options: |
            --threshold=5%
            --budget=2m
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate
          path: spincheck-gate
