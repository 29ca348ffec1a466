usage:
  mandatory-flags:
    desc: >-
      First install ketsmith and run `ketsmith init .`, as the configuration section says.
      This flag then chooses a study.
    flags: --config study=laptop
  software-stack-deployment:
    conda: true
  report: true
