#!/bin/bash -p
# What containers start as Java. The shipped one needs libraries that an older node may lack, and
# then one of the node's own has to do.
for java in "${0%/bin/java}/runtime/bin/java" {/usr/lib/jvm,/usr/java}/*-{17,21,25}*/bin/java; do
  if "$java" -Xint -Xmx16m -XX:+UseSerialGC -version >/dev/null 2>&1; then
    # Where libhdfs, in a task, finds the JVM.
    JAVA_HOME=$(cd "${java%/bin/java}" && pwd) exec "$java" "$@"
  fi
done
exec java "$@"
