# shellcheck shell=bash disable=SC1090
# The BASH_ENV of a driver's spark-class. Just before that runs Java, this adds the archive of
# classes that suits the command or, if there is none yet, has Java list the classes that it loads.
[ -z "${ENVSPARK_BASH_ENV-}" ] || . "$ENVSPARK_BASH_ENV"

envspark_share_classes() {
  local at=1 java entries key options
  while [[ $at -lt ${#CMD[@]} && ${CMD[at]} != -cp ]]; do at=$((at + 1)); done
  java=$(readlink -f -- "$(command -v "${CMD[0]}")")
  # Java 8 has no such file, and shares only its own classes.
  [[ -f ${java%/bin/java}/lib/modules && $at -lt ${#CMD[@]} ]] || return 0
  # Java 17 crashes when an agent is shown one of the classes that were generated for the archive.
  [[ "${CMD[*]} ${JAVA_TOOL_OPTIONS-} ${JDK_JAVA_OPTIONS-} ${_JAVA_OPTIONS-}" != *-@(javaagent|agentpath|agentlib):* ]] ||
    return 0
  IFS=: read -ra entries <<<"${CMD[at + 1]}"
  key=$({
    echo "$java ${CMD[at + 1]}"
    stat -Lc '%s %Y' "${java%/bin/java}/lib/modules"
    for entry in "${entries[@]}"; do
      [[ $entry != *'*' && $entry != *.jar ]] || stat -Lc %Y "${entry%\*}" 2>&1
    done
  } | md5sum)
  key=${key%% *}
  printf '%s\0' "$key" "$java" "${CMD[at + 1]}" >"$ENVSPARK_CLASS_LIST.command"
  if [ -f "$ENVSPARK_CLASSES/$key/classes.jsa" ]; then
    touch "$ENVSPARK_CLASSES/$key"
    CMD[at + 1]=$(<"$ENVSPARK_CLASSES/$key/classpath")
    # Moving the archive to another address would copy all of it into the driver's memory.
    options=(-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0
      "-XX:SharedArchiveFile=$ENVSPARK_CLASSES/$key/classes.jsa" -Xshare:auto)
  else
    options=("-XX:DumpLoadedClassList=$ENVSPARK_CLASS_LIST")
  fi
  CMD=("${CMD[0]}" "${options[@]}" "${CMD[@]:1}")
}

trap '[[ $BASH_COMMAND != "exec \"\${CMD[@]}\"" ]] || {
  envspark_share_classes
  export BASH_ENV=$ENVSPARK_BASH_ENV
  unset ENVSPARK_BASH_ENV ENVSPARK_HOOK ENVSPARK_CLASSES ENVSPARK_CLASS_LIST
}' DEBUG
