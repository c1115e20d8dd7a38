/** The {@code %envspark} interpreter group: translates between Zeppelin and a session per note. */
package envspark.zeppelin;
