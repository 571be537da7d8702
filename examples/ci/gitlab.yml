# Add to .gitlab-ci.yml. It expects castcheck's sources in third_party/castcheck.
conversions:
  image: debian:12
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  before_script:
    - third_party/castcheck/scripts/setup core
    - cmake -G Ninja -S third_party/castcheck -B castcheck-build -DCMAKE_BUILD_TYPE=Release
    - cmake --build castcheck-build --target castcheck
  script:
    - castcheck-build/bin/castcheck gate --junit castcheck.xml
  artifacts:
    when: always
    reports:
      junit: castcheck.xml
