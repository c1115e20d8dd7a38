# shellcheck shell=bash
# The BASH_ENV of Zeppelin's bin/interpreter.sh, so that a Zeppelin on Java 8 starts envspark on a
# newer one. That script takes its Java from zeppelin-env.sh, whatever the interpreter's page says,
# so the choice is corrected right after it is made.

# shellcheck source=interpreter/cli/src/main/sh/find-java.sh
. "${BASH_SOURCE[0]%/*}/find-java.sh"
unset ZEPPELIN_RUNNER
trap '[ -z "${ZEPPELIN_RUNNER-}" ] || {
  trap - DEBUG
  unset BASH_ENV
  ZEPPELIN_RUNNER=$(find_java) || exit
}' DEBUG
