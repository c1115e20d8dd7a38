#!/usr/bin/env bash
# Stands in for Zeppelin's bin/interpreter.sh, which is not among its Maven artifacts. Like that
# one, it gives the process only the plugin's folder and the shaded interpreter jar.
set -eu

while getopts d:c:p:r:i:l:g:u: option; do
  case $option in
    d) folder=$OPTARG ;;
    c) host=$OPTARG ;;
    p) port=$OPTARG ;;
    r) range=$OPTARG ;;
    i) group=$OPTARG ;;
    *) ;;
  esac
done
# shellcheck disable=SC1091
[ ! -f "$ZEPPELIN_HOME/conf/zeppelin-env.sh" ] || . "$ZEPPELIN_HOME/conf/zeppelin-env.sh"
ZEPPELIN_RUNNER=$JAVA_HOME/bin/java
quick=(-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=128m -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-PrintWarnings)
exec "$ZEPPELIN_RUNNER" -Xmx1g "${quick[@]}" -cp "$folder/*:$ZEPPELIN_SHADED/*" \
  org.apache.zeppelin.interpreter.remote.RemoteInterpreterServer "$host" "$port" "$group" "$range"
