# shellcheck shell=bash
# Finds the Java that envspark itself runs on. JAVA_HOME is Spark's, and stays as it is.

# Whether this is a Java from 11 on. One that does not give its version is trusted.
java_fits() {
  local release version=
  [ -x "$1" ] || return 1
  release=$(readlink -f -- "$1")
  release=${release%/bin/java}
  release=${release%/jre}/release
  [ ! -r "$release" ] || version=$(<"$release")
  ! [[ $version =~ JAVA_VERSION=\"([0-9]+) ]] || [ "${BASH_REMATCH[1]}" -ge 11 ]
}

# Prints the program's path, or fails with the remedy.
find_java() {
  local java candidates=("${JAVA_HOME:+$JAVA_HOME/bin/java}" "$(command -v java || true)"
    {/usr/lib/jvm,/usr/java,/usr/jdk64,/opt/java}/*/bin/java)
  [ -z "${ENVSPARK_JAVA_HOME-}" ] || candidates=("$ENVSPARK_JAVA_HOME/bin/java")
  for java in "${candidates[@]}"; do
    if java_fits "$java"; then
      echo "$java"
      return
    fi
  done
  echo "envspark: no Java 11 or newer was found${ENVSPARK_JAVA_HOME:+ in $ENVSPARK_JAVA_HOME}." \
    "Install Java 17, and set ENVSPARK_JAVA_HOME to it." >&2
  return 1
}
