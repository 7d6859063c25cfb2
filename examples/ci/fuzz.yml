# A GitHub Actions workflow for a project that has Assay as a submodule in third_party/assay, and
# its kernel in kernels/gemv. It needs no GPU. Copy it to .github/workflows.
name: Fuzz kernels
on: [push, pull_request]
permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        job: [1, 2]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      # Each job covers the floor, then tries new cases. A failure prints the command that replays it.
      - run: >
          third_party/assay/assay fuzz kernels/gemv/kernel.json
          --seed ${{ github.run_number }}${{ matrix.job }}
          --out failures --junit fuzz.xml
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: fuzz-${{ matrix.job }}
          path: |
            failures
            fuzz.xml
