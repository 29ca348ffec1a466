usage:
  mandatory-flags:
    desc: Choose a study; see config/README.md.
    flags: --config study=laptop
  software-stack-deployment:
    conda: true
  report: true
