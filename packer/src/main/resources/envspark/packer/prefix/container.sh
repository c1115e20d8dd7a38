# shellcheck shell=bash disable=SC1090,SC1091
# The BASH_ENV of an executor's container. YARN starts the JVM through bash, and Spark runs SQL's
# TRANSFORM through it too.

if [[ ${BASH_SOURCE[0]} != /* ]]; then
  [ -z "${ENVSPARK_BASH_ENV-}" ] || . "$ENVSPARK_BASH_ENV"
  if [ ! -e environment ]; then # It came as changes to another one.
    envspark-base/etc/envspark/change.sh envspark-base envspark-shared envspark-change-* || exit
  fi
  # The JVM gets no more than this: it outlives the environment, and has libraries of its own.
  export BASH_ENV=$PWD/environment/etc/envspark/container.sh PATH=$PWD/environment/bin:$PATH
  [ ! -e envspark-code ] || export PYTHONPATH=$PWD/envspark-code${PYTHONPATH:+:$PYTHONPATH}
  unset PYTHONHOME
else
  _envspark_prefix=$(cd -P -- "${BASH_SOURCE[0]%/*}/../.." && pwd)
  . "$_envspark_prefix/etc/envspark/activate.sh" >&2 </dev/null
fi
