# shellcheck shell=bash
# The BASH_ENV of a conda tool that installs for another platform. No tool has a switch for this, and
# all of them start a package's scripts, and conda also the prefix's Python, through bash.
if [[ ${PREFIX-} == "$ENVSPARK_FOREIGN_PREFIX" || $0 == "$ENVSPARK_FOREIGN_PREFIX"/* ]]; then
  exit 0
fi
