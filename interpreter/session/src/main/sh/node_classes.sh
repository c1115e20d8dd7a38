# shellcheck shell=bash
# The BASH_ENV of a container, whose shell is about to run Java. It has that Java start from the
# archive of classes beside this file, if the node's Java and Spark are those that it was made for.
# NodeClasses.java writes the other files.

envspark_can_share() {
  local rest=${CLASSPATH-} jars=__spark_libs__ names
  # Anything that the site puts before Spark's jars must keep its precedence.
  [[ $rest == "$PWD:$PWD/__spark_conf__:$PWD/__spark_libs__/*:"* ]] || return
  rest=${rest#*'/*:'}
  [ -d $jars ] || jars=${rest%%'/*:'*}
  # Java 17 crashes when an agent is shown one of the classes that were generated for the archive.
  [[ ! " $* ${JAVA_TOOL_OPTIONS-} ${JDK_JAVA_OPTIONS-} ${_JAVA_OPTIONS-}" =~ \
    \ -(javaagent|agent|Xshare|XX:[^\ ]*(Shared|AOT)|cp\ |classpath\ |-class-path) ]] || return
  # The archive knows its jars by these relative names. A copy's neighbours are the container's files.
  ln -s "$jars" envspark-jars && cp -p envspark-classes/envspark-folders.jar . || return
  IFS=: read -ra names <envspark-classes/classpath
  # Java makes the same checks, but after a failed one it does not even share its own classes.
  [ "$(
    stat -Lc %s "$JAVA_HOME"/{,runtime/}lib/{modules,server/libjvm.so}
    stat -Lc '%s %Y' -- "${names[@]}"
  )" = "$(<envspark-classes/expected)" ]
}

envspark_java() {
  if envspark_can_share "$@" 2>/dev/null; then
    # Moving the archive to another address would copy all of it into the container's memory.
    set -- -XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0 \
      -XX:SharedArchiveFile=envspark-classes/classes.jsa \
      -cp "$(<envspark-classes/classpath):$CLASSPATH" "$@"
  fi
  exec "$JAVA_HOME/bin/java" "$@"
}

# A function of the command's name changes no variable, which the JVM's children would inherit.
if [[ ${JAVA_HOME-} =~ ^[[:alnum:]_./+-]+$ && ! -e envspark-jars ]]; then
  eval "function $JAVA_HOME/bin/java { envspark_java \"\$@\"; }"
fi
