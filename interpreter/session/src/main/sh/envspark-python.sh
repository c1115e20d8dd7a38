#!/bin/bash -p
# What Spark starts as Python for a notebook. It lies beside the link to the environment, which
# moves when packages change, while a worker must stay with the environment that it began with.

if [ -e "${0%/*}/envspark-pyspark.zip" ]; then
  PYTHONPATH=$(cd "${0%/*}" && pwd)/envspark-pyspark.zip:${PYTHONPATH-}
  export PYTHONPATH
fi
exec "$(command -p readlink -f -- "${0%/*}/environment")/bin/python" "$@"
