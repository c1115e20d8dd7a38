# shellcheck shell=bash
# tether.sh GRACE PROGRAM...
# Runs the program with our stdin as its descriptor 3. When that ends, as it does even if the parent
# is killed, the program has GRACE seconds, and then its whole process group is killed.

grace=$1
shift
exec 3< <(
  exec 2>/dev/null
  command -p cat
  exec >&-
  command -p sleep "$grace"
  kill -KILL 0
) </dev/null
exec "$@"
