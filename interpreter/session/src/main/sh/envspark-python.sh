#!/bin/bash -p
# What Spark starts as Python for a notebook. It lies beside the links to the environment and to the
# project's code. They move at each change, while a worker must stay with what it began with.

here=$(cd "${0%/*}" && pwd)
code=$(command -p readlink -e -- "$here/envspark-code")
for first in "$here/envspark-pyspark.zip" "$code"; do
  [ ! -e "$first" ] || export PYTHONPATH=$first${PYTHONPATH:+:$PYTHONPATH}
done
python=$(command -p readlink -f -- "$here/environment")/bin/python
if [ "${1-}" = -m ]; then
  exec "$python" "$here/envspark-task.py" "${@:2}"
fi
exec "$python" "$@"
